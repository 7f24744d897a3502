package reload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// Verdict is what is wrong with a ConfigMap that is about to be stored.
type Verdict struct {
	// Broken is a fault of its own, and Misfit one that a change to another ConfigMap could take away.
	Broken, Misfit error
	Warnings       []string
}

// Review judges a settings or policy ConfigMap as a replica would load it. On a CREATE the old one is empty.
// It holds nothing against it that is the fault of another, so that each can always be mended.
func (l *Loader) Review(ctx context.Context, old, next *corev1.ConfigMap) Verdict {
	unchanged := old.Name != "" && maps.EqualFunc(filesOf(old), filesOf(next), bytes.Equal)
	isSettings := next.Name == SettingsName && !unchanged
	isPolicy := next.Labels[PolicyLabel] == "true" && (!unchanged || old.Labels[PolicyLabel] != "true")
	if next.Namespace != l.ConfigMaps.namespace || !isSettings && !isPolicy {
		return Verdict{}
	}

	known := l.copyOfSources()
	own := sourceFor(next, known)
	if isPolicy {
		own.follow(next)
		if own.latest == nil {
			return Verdict{Broken: own.problem}
		}
		if _, err := l.build(&settings.Settings{}, []*policy.Set{own.latest}); err != nil {
			return Verdict{Broken: err}
		}
	}
	var proposed *settings.Settings
	if isSettings {
		var err error
		if proposed, err = readSettings(next); err != nil {
			return Verdict{Broken: err}
		}
	}

	// The informer and the mounted file may both be behind the previous object of the same apply.
	configured, policies, err := l.ConfigMaps.stored(ctx)
	if err != nil {
		return Verdict{Warnings: []string{"it has not been held against the other ConfigMaps: " + err.Error()}}
	}
	sets := l.setsBeside(next, known, policies)
	if next.Labels[PolicyLabel] == "true" {
		sets = append(sets, own.latest)
	}
	if isSettings {
		return l.reviewSettings(proposed, sets)
	}
	return l.reviewPolicy(configured, sets)
}

func (l *Loader) copyOfSources() []*source {
	l.mu.Lock()
	defer l.mu.Unlock()
	copies := l.sources()
	for i, s := range copies {
		copies[i] = new(*s)
	}
	return copies
}

// setsBeside returns the custom rules of the folders and of the other ConfigMaps, less any that clash among themselves.
func (l *Loader) setsBeside(reviewed *corev1.ConfigMap, known []*source, policies []corev1.ConfigMap) []*policy.Set {
	others := slices.DeleteFunc(slices.Clone(known), func(s *source) bool { return s.configMap != nil })
	for i := range policies {
		if policies[i].Name != reviewed.Name {
			s := sourceFor(&policies[i], known)
			s.follow(&policies[i])
			others = append(others, s)
		}
	}
	var sets []*policy.Set
	for _, s := range others {
		more := append(slices.Clip(sets), cmp.Or(s.latest, s.inForce))
		if _, err := l.build(&settings.Settings{}, more); err == nil {
			sets = more
		}
	}
	return sets
}

func (l *Loader) reviewSettings(proposed *settings.Settings, sets []*policy.Set) Verdict {
	e, err := l.fit(proposed, sets)
	if err == nil {
		var v Verdict
		for _, unknown := range e.IdleSettings() {
			v.Warnings = append(v.Warnings, unknown.Error()+", so this has no effect until there is one")
		}
		for _, idle := range e.IdleExceptions(nil) {
			v.Warnings = append(v.Warnings, idle.String())
		}
		return v
	}
	explained := fmt.Errorf("%w\nIf this is meant for a custom rule that is new or changing, apply that rule's ConfigMap first", err)
	// A fault that is there with no custom rule too is about a built-in one.
	_, alone := l.fit(proposed, nil)
	if alone != nil && slices.ContainsFunc(strings.Split(alone.Error(), "\n"), func(line string) bool { return strings.Contains(err.Error(), line) }) {
		return Verdict{Broken: explained}
	}
	return Verdict{Misfit: explained}
}

// reviewPolicy only warns of settings that do not fit. Were both sides refused, a param could never be renamed.
func (l *Loader) reviewPolicy(configured *corev1.ConfigMap, sets []*policy.Set) Verdict {
	if _, err := l.build(&settings.Settings{}, sets); err != nil {
		return Verdict{Misfit: err}
	}
	if configured == nil {
		return Verdict{}
	}
	s, err := readSettings(configured)
	if err == nil {
		_, err = l.fit(s, sets)
	}
	if err != nil {
		return Verdict{Warnings: []string{"change the settings next, since no new replica will be ready with them: " + err.Error()}}
	}
	return Verdict{}
}

// fit returns all that would keep a replica from starting with the settings and the rules. The settings take the place
// of the first file, which is their ConfigMap's, beside any others.
func (l *Loader) fit(s *settings.Settings, sets []*policy.Set) (*engine.Engine, error) {
	l.mu.Lock()
	others := cmp.Or(l.file.latest, l.file.inForce).Files()[1:]
	l.mu.Unlock()
	e, err := l.build(settings.Merge(append([]*settings.Settings{s}, others...)...), sets)
	if e == nil {
		return nil, err
	}
	return e, errors.Join(err, errors.Join(slices.Concat(e.MisspeltRules, e.UnsetParams)...))
}
