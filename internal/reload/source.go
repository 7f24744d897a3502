package reload

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capz-guard/capz-guard/internal/policy"
)

// source is a folder or a ConfigMap: one set of rules.
type source struct {
	name      string
	configMap *corev1.ConfigMap // nil for a folder
	version   settled
	// latest is the version as it stands, or nil if that does not compile. inForce is the last one that fitted the
	// rest, and problem says why the two differ.
	latest, inForce *policy.Set
	problem         error
	reported        lastSaid
}

func (s *source) compile(sources policy.Sources, err error) {
	defer func() {
		if failure := recover(); failure != nil { // else the same ConfigMap would stop every replica
			s.problem = fmt.Errorf("compiling %s: %v", s.name, failure)
		}
	}()
	s.latest, s.problem = nil, err
	if err != nil {
		return
	}
	var causes *policy.Causes
	set, err := policy.Compile(sources)
	if err == nil {
		causes, err = set.Causes()
	}
	switch {
	case err != nil:
		s.problem = err
	case len(set.Rules) == 0 && causes == nil:
		s.problem = errors.New(s.name + " defines no rule")
	default:
		s.latest = set
	}
}

// report says what has become of a source, once for each version and outcome.
func (l *Loader) report(s *source) {
	serving := l.Engine() != nil
	var ids []string
	if serving && s.inForce != nil {
		for _, rule := range s.inForce.Rules {
			ids = append(ids, rule.ID)
		}
		if causes, _ := s.inForce.Causes(); causes != nil { // They compiled before the set came into force.
			for _, cause := range causes.All {
				ids = append(ids, cause.ID)
			}
		}
	}
	if !serving && s.problem == nil || !s.reported.differs(s.version.taken, ids, serving, s.problem) {
		return
	}
	if s.problem == nil {
		l.Log.Info("policy loaded", "policy", s.name, "rulesInForce", ids)
		l.event(s, corev1.EventTypeNormal, "PolicyLoaded", "In force: "+strings.Join(ids, ", "))
		return
	}
	outcome := "The last good version stays in force"
	switch {
	case !serving:
		outcome = "A replica stays unready until this is mended"
	case s.inForce == nil:
		outcome = "None of its rules is in force"
	}
	l.Log.Error(s.problem, "a policy cannot be loaded", "policy", s.name, "rulesInForce", ids, "outcome", outcome)
	l.event(s, corev1.EventTypeWarning, "PolicyRejected", outcome+": "+s.problem.Error())
}

func (l *Loader) event(s *source, eventType, reason, note string) {
	const longestNote = 1024 // bytes, of an Event
	if s.configMap != nil {
		l.ConfigMaps.events.Eventf(s.configMap, nil, eventType, reason, "Load", "%s", strings.ToValidUTF8(note[:min(len(note), longestNote)], ""))
	}
}

// lastSaid keeps a thing from being said twice in a row.
type lastSaid string

func (said *lastSaid) differs(facts ...any) bool {
	previous := *said
	*said = lastSaid(fmt.Sprint(facts...))
	return *said != previous
}

type checksum [sha256.Size]byte

// checksumOf stands for some files, or for the failure to read them.
func checksumOf(sources policy.Sources, err error) checksum {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, err)
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		_, _ = fmt.Fprintf(hash, "%q %d %s", name, len(sources[name]), sources[name])
	}
	return checksum(hash.Sum(nil))
}

// settled follows content that is read again and again.
type settled struct{ taken, seen checksum }

// changed reports whether the content is new, and the same as at the read before.
func (s *settled) changed(d checksum) bool {
	again := s.seen == d
	s.seen = d
	return again && s.force(d)
}

// force takes the content at once, and reports whether it is new.
func (s *settled) force(d checksum) bool {
	differs := s.taken != d
	s.taken, s.seen = d, d
	return differs
}
