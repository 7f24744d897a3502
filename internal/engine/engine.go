// Package engine gives verdicts: it runs compiled rules on the objects of a graph, and weighs their findings.
// The webhook, check and the audit all go through it.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

const defaultRuleTimeout = 2 * time.Second

// AzureLookup returns input.azure, or nil, for the value of the library's lookups.needs.
type AzureLookup func(needs map[string]any) map[string]any

// Options are an engine's sources of facts besides the graph.
type Options struct {
	// Azure is called once for each judgement or request, so that all its lookups can share one budget.
	Azure func(ctx context.Context, limits settings.Azure) AzureLookup
}

// Engine is sets of rules with their settings. It never changes, and is safe for concurrent use:
// to reload, make a new one.
type Engine struct {
	// UnknownRules has an error for each setting that names no rule. The caller decides how bad that is.
	// MisspeltRules has those of them whose id is a slip of the hand away from a rule's.
	UnknownRules, MisspeltRules []error
	// UnsetParams has an error for each required param that a rule would run without. Such an engine must not judge.
	UnsetParams []error

	settings *settings.Settings
	options  Options
	sets     []*policy.Set
	rules    map[string]*policy.Rule
	byKind   map[*schema.Kind][]*policy.Rule
	// naming gives the rules whose code holds each word.
	naming  func() map[string][]*policy.Rule
	timeout time.Duration
	// anyStrict is false where no rule is strict in any namespace.
	anyStrict bool
	// library is any set, since each holds the library.
	library *policy.Set
	classes *classes
}

// New checks the settings against the rules, and routes the rules by kind.
func New(s *settings.Settings, options Options, sets ...*policy.Set) (*Engine, error) {
	e := &Engine{
		settings: s, options: options, sets: sets, timeout: cmp.Or(s.RuleTimeout, defaultRuleTimeout),
		rules: map[string]*policy.Rule{}, byKind: map[*schema.Kind][]*policy.Rule{}, classes: newClasses(),
	}
	for _, set := range sets {
		e.library = cmp.Or(e.library, set)
		for _, r := range set.Rules {
			if other := e.rules[r.ID]; other != nil {
				return nil, fmt.Errorf("%s: the rule id %s is taken by %s", r.File, r.ID, other.File)
			}
			e.rules[r.ID] = r
			for _, kind := range r.JudgedKinds() {
				e.byKind[kind] = append(e.byKind[kind], r)
			}
		}
	}
	e.naming = sync.OnceValue(e.rulesByWord)
	e.anyStrict = e.findStrictRules()
	var errs []error
	for _, file := range s.Files() {
		errs = append(errs, e.checkSettings(file))
	}
	e.findUnsetParams()
	return e, errors.Join(errs...)
}

func (e *Engine) rulesByWord() map[string][]*policy.Rule {
	index := map[string][]*policy.Rule{}
	for _, r := range e.rules {
		for _, word := range r.Reads.Literals {
			index[word] = append(index[word], r)
		}
	}
	return index
}

// IdleSettings returns the UnknownRules that are not misspelt, such as those of a custom rule that has been removed.
func (e *Engine) IdleSettings() []error {
	return slices.DeleteFunc(slices.Clone(e.UnknownRules), func(err error) bool { return slices.Contains(e.MisspeltRules, err) })
}

// Settings returns the settings that the engine was made with.
func (e *Engine) Settings() *settings.Settings { return e.settings }

// Sets returns the sets that the engine was made with.
func (e *Engine) Sets() []*policy.Set { return e.sets }

// Rules returns every rule, in the order of their ids.
func (e *Engine) Rules() []*policy.Rule {
	return slices.SortedFunc(maps.Values(e.rules), func(a, b *policy.Rule) int { return strings.Compare(a.ID, b.ID) })
}

// Judges reports whether any rule runs on objects of the kind.
func (e *Engine) Judges(kind *schema.Kind) bool { return len(e.byKind[kind]) > 0 }

// Scope returns the settings of a namespace.
func (e *Engine) Scope(g *graph.Graph, namespace string) settings.Scope {
	var labels map[string]string
	if o := g.Get(graph.Key{Kind: schema.Namespace, Name: namespace}); o != nil {
		labels = o.Labels()
	}
	return e.settings.In(namespace, labels)
}

func (e *Engine) checkSettings(file *settings.Settings) error {
	unknown := func(path fieldpath.Path, id string) {
		hint := suggest.Hint(id, slices.Sorted(maps.Keys(e.rules)))
		err := file.Errorf(path, "there is no rule %q%s", id, hint)
		e.UnknownRules = append(e.UnknownRules, err)
		if hint != "" {
			e.MisspeltRules = append(e.MisspeltRules, err)
		}
	}
	var errs []error
	file.EachRule(func(path fieldpath.Path, id string, configured settings.Rule) {
		r := e.rules[id]
		if r == nil {
			unknown(path, id)
			return
		}
		for _, name := range slices.Sorted(maps.Keys(configured.Params)) {
			if err := r.CheckParam(name, configured.Params[name]); err != nil {
				errs = append(errs, file.Errorf(path.Child("params", name), "%v", err))
			}
		}
	})
	for i, exception := range file.Exceptions {
		if id := exception.Rule.String(); e.rules[id] == nil && !exception.Rule.Wild() {
			unknown(fieldpath.Path{"exceptions", i, "rule"}, id)
		}
	}
	return errors.Join(errs...)
}

// findUnsetParams asks that the top of the settings be whole, and each entry of `namespaces` with it. Any mix of entries then is.
func (e *Engine) findUnsetParams() {
	for _, r := range e.Rules() {
		top := e.settings.Rules[r.ID]
		for _, name := range r.Required {
			lacks := func(configured settings.Rule) bool {
				return configured.Action != settings.Off && configured.Params[name] == nil
			}
			if lacks(top) || slices.ContainsFunc(e.settings.Namespaces, func(n settings.Namespace) bool { return lacks(top.Under(n.Rules[r.ID])) }) {
				e.UnsetParams = append(e.UnsetParams, fmt.Errorf(
					"%s: the param %s is required: set rules.%s.params.%[2]s in the settings, or turn the rule off where it is not set", r.File, name, r.ID))
			}
		}
	}
}
