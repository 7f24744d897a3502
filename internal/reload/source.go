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
	// latest is the newest version that compiled, and broken says why a still newer one did not.
	latest *policy.Set
	broken error
	// good is the last version that was in force, and serving tells that it still is.
	good     *policy.Set
	serving  bool
	reported string
}

func (s *source) compile(sources policy.Sources, err error) {
	defer func() {
		if failure := recover(); failure != nil { // else the same ConfigMap would stop every restart too
			s.broken = fmt.Errorf("compiling %s: %v", s.name, failure)
		}
	}()
	var set *policy.Set
	if err == nil {
		set, err = policy.Compile(sources)
	}
	if err == nil && len(set.Rules) == 0 {
		err = errors.New(s.name + " defines no rule")
	}
	if s.broken = err; err == nil {
		s.latest = set
	}
}

// report records what has become of a source, and says so once for each version and outcome.
func (l *Loader) report(s *source, inForce *policy.Set, problem error) {
	var ids []string
	if s.serving = inForce != nil; s.serving {
		s.good = inForce
		for _, rule := range inForce.Rules {
			ids = append(ids, rule.ID)
		}
	}
	eventType, reason, note := corev1.EventTypeNormal, "PolicyLoaded", "In force: "+strings.Join(ids, ", ")
	if problem != nil {
		eventType, reason, note = corev1.EventTypeWarning, "PolicyRejected", "None of its rules is in force: "+problem.Error()
		if s.serving {
			note = "The last good version stays in force: " + problem.Error()
		}
	}
	if outcome := fmt.Sprint(s.version.taken, note); outcome != s.reported {
		s.reported = outcome
	} else {
		return
	}
	if problem != nil {
		l.Log.Error(problem, "a policy cannot be loaded", "policy", s.name, "rulesInForce", ids)
	} else {
		l.Log.Info("policy loaded", "policy", s.name, "rulesInForce", ids)
	}
	if s.configMap != nil {
		const longestNote = 1024 // bytes, of an Event
		l.ConfigMaps.events.Eventf(s.configMap, nil, eventType, reason, "Load", "%s", strings.ToValidUTF8(note[:min(len(note), longestNote)], ""))
	}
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
