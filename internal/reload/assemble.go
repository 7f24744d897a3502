package reload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// assemble takes every new version that fits, and puts the result in force. The first engine must have them all.
func (l *Loader) assemble() {
	l.stale = false
	if l.advance(true, l.sources()...) != nil {
		for l.advanceOneByOne() { // one may be waiting for a rule id that a later one gives up
		}
	}
	e, _ := l.build(l.file.inForce, l.sets()) // advance has tried it

	// Settings that were right when they were taken can become misspelt, as rules come and go.
	settingsProblem := cmp.Or(l.file.problem, errors.Join(slices.Concat(e.MisspeltRules, e.UnsetParams)...))
	var policiesProblem error
	for _, s := range l.sources() {
		policiesProblem = errors.Join(policiesProblem, s.problem)
	}
	if problem := errors.Join(settingsProblem, policiesProblem); problem != nil && l.Engine() == nil {
		l.unready.Store(&problem)
	} else {
		l.current.Store(e)
		l.rules.Set(float64(len(e.Rules())))
	}

	l.settingsOK.Set(oneIfNil(settingsProblem))
	l.policiesOK.Set(oneIfNil(policiesProblem))
	l.reportSettings(e, settingsProblem)
	for _, s := range l.sources() {
		l.report(s)
	}
}

// advanceOneByOne reports whether anything got in. What is in force keeps its place, so that a misfit is the
// fault of the change that has brought it about.
func (l *Loader) advanceOneByOne() (progress bool) {
	for _, s := range l.sources() {
		if s.latest == nil || s.latest == s.inForce {
			continue
		}
		s.problem = l.advance(false, s)
		if s.problem == nil || l.advance(true, s) == nil { // a param that is renamed changes on both sides
			progress = true
		}
	}
	if l.file.latest == nil || l.file.latest == l.file.inForce {
		return progress
	}
	l.file.problem = l.advance(true)
	return progress || l.file.problem == nil
}

// advance takes the latest version of some sources, and perhaps of the settings, if they fit each other and the rest.
func (l *Loader) advance(withSettings bool, moving ...*source) error {
	next := l.file.inForce
	if withSettings {
		next = cmp.Or(l.file.latest, next)
	}
	e, err := l.build(next, l.sets(moving...))
	if err != nil {
		return err
	}
	if len(e.UnsetParams) > 0 {
		return errors.Join(e.UnsetParams...)
	}
	if next != l.file.inForce && len(e.MisspeltRules) > 0 {
		return errors.Join(e.MisspeltRules...)
	}

	l.file.inForce = next
	if next == l.file.latest {
		l.file.problem = nil
	}
	for _, s := range moving {
		if s.latest != nil {
			s.inForce, s.problem = s.latest, nil
		}
	}
	return nil
}

// sets returns the custom rules in force, but the latest of the moving ones. Those come last, and so are blamed for a clash.
func (l *Loader) sets(moving ...*source) []*policy.Set {
	var sets []*policy.Set
	for _, s := range l.sources() {
		if !slices.Contains(moving, s) {
			sets = append(sets, s.inForce)
		}
	}
	for _, s := range moving {
		sets = append(sets, cmp.Or(s.latest, s.inForce))
	}
	return sets
}

// build makes an engine of the built-in rules and those custom sets that are not nil.
func (l *Loader) build(s *settings.Settings, custom []*policy.Set) (e *engine.Engine, err error) {
	defer func() {
		if failure := recover(); failure != nil { // as the validator does on a param's schema with a $ref
			e, err = nil, fmt.Errorf("holding the settings against the rules: %v", failure)
		}
	}()
	sets := slices.DeleteFunc(append([]*policy.Set{l.builtin}, custom...), func(set *policy.Set) bool { return set == nil })
	return engine.New(s, l.Options.Engine, sets...)
}

func oneIfNil(err error) float64 {
	if err != nil {
		return 0
	}
	return 1
}
