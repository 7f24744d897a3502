package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/settings"
)

var errDeadline = errors.New("it was stopped at its deadline")

// evaluation is one judgement or one request. It is not safe for concurrent use.
type evaluation struct {
	*Engine
	ctx     context.Context
	stage   Stage
	request *Request // nil in check and the audit
	// before is the world before the request or the change, if there is one.
	before *graph.Graph
	// old holds the findings that were dropped for being there before.
	old    []Finding
	azure  AzureLookup
	errors []RuleError
	// timer sets cancel at the deadline of the rule that is running.
	timer  *time.Timer
	cancel topdown.Cancel
	// amongNeighbours is set once the request's own object has been judged.
	amongNeighbours bool
	// failuresDeny says that the request answers for the object that is being judged, so a strict rule must not fail on it.
	failuresDeny bool
	// lenient gives a builtin no answer where it would fail.
	lenient bool
	// awaitsUse is set once a finding or a rule has been held back until a template is used.
	awaitsUse bool
	// observe, if set, is shown each target.
	observe func(target)
	earlier *earlierRendering
	built   builtParts
}

func (e *Engine) newEvaluation(ctx context.Context, stage Stage, request *Request) *evaluation {
	ev := &evaluation{Engine: e, ctx: ctx, stage: stage, request: request, failuresDeny: true}
	if e.options.Azure != nil {
		ev.azure = e.options.Azure(ctx, e.settings.Azure)
	}
	return ev
}

// filter chooses rules.
type filter func(*policy.Rule) bool

func everyRule(*policy.Rule) bool { return true }

func (f filter) and(other filter) filter {
	return func(rule *policy.Rule) bool { return f(rule) && other(rule) }
}

// runs reports whether a rule is one for the request's operation, or for any object where there is no request.
func (ev *evaluation) runs(rule *policy.Rule, t target) bool {
	switch q := ev.request; {
	case q == nil:
		return rule.RunsOn(policy.Create) || rule.RunsOn(policy.Update)
	case q.Addon && !rule.Custom && q.Operation != policy.Update:
		return false
	case t.fresh && rule.RunsOn(policy.Create):
		return true
	default:
		return rule.RunsOn(q.Operation) && (!ev.amongNeighbours || rule.RunsOn(policy.Update))
	}
}

// evaluate runs the chosen rules of the target's kind, and returns findings that have no action yet.
func (ev *evaluation) evaluate(t target, choose filter) []Finding {
	if ev.observe != nil {
		ev.observe(t)
	}
	if t.context.Foreign() {
		return nil
	}
	scope := ev.Scope(t.graph, t.object.Namespace)
	var rules []*policy.Rule
	var wanted policy.Parts
	for _, rule := range ev.byKind[t.object.Kind] {
		if !choose(rule) || !ev.runs(rule, t) || predictsUpstream(rule) && t.leftToUpstream() {
			continue
		}
		if configured := scope.Rule(rule.ID); configured.Action != settings.Off && ev.has(rule.Needs, t, configured) && !ev.timedOut(rule) {
			rules, wanted = append(rules, rule), wanted.Union(rule.Reads.Parts)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	if t.rendered && slices.ContainsFunc(rules, func(rule *policy.Rule) bool { return rule.Reads.Names("oldObject") }) {
		t.old = ev.renderedBefore(t)
	}
	// Rules of one set that get the same input also share what the library has worked out from it.
	common := ev.input(t, wanted.Without(policy.NearMisses), ast.InternedEmptyObject)
	cache := caches.Get().(*policy.Cache)
	defer func() { cache.Forget(); caches.Put(cache) }()
	var findings []Finding
	for i, rule := range rules {
		if i > 0 && rule.Set() != rules[i-1].Set() {
			cache.Forget()
		}
		input, ruleCache, params := common, cache, ast.InternedEmptyObject
		if values := rule.WithDefaults(scope.Rule(rule.ID).Params); len(values) > 0 {
			params = regovalue.ToTerm(values)
			input, ruleCache = ev.input(t, rule.Reads.Parts.Without(policy.NearMisses), params), nil
		}
		found, err := ev.ask(rule, t, input, ruleCache)
		if len(found) > 0 && rule.Reads.Parts.Has(policy.NearMisses) { // only now are they worth looking for
			found, err = ev.ask(rule, t, ev.input(t, rule.Reads.Parts, params), nil)
		}
		if err != nil {
			ev.errors = append(ev.errors, RuleError{Rule: rule.ID, Object: t.object, Err: err, Deny: ev.failuresDeny})
			cache.Forget()
		}
		if !rule.AsWritten {
			found = slices.DeleteFunc(found, func(f Finding) bool { return t.object.Unknown(f.Path) })
		}
		findings = append(findings, found...)
	}
	return ev.withoutSamples(t, findings)
}

var caches = sync.Pool{New: func() any { return &policy.Cache{} }}

// has reports whether the input would have what a rule needs.
func (ev *evaluation) has(part string, t target, configured settings.Rule) bool {
	switch part {
	case "azure":
		return ev.azure != nil
	case "params":
		return len(configured.Params) > 0
	case "schemaErrors":
		return len(t.object.SchemaErrors) > 0
	case "topology":
		return t.topology != nil
	case "variable":
		return t.object.HoldsVariable()
	}
	return true
}

// timedOut reports whether the rule has missed its deadline in this run already. It gets no second one to spend,
// unless only that could deny the request.
func (ev *evaluation) timedOut(rule *policy.Rule) bool {
	return slices.ContainsFunc(ev.errors, func(e RuleError) bool { return e.Rule == rule.ID && e.late() && (e.Deny || !ev.failuresDeny) })
}

func (ev *evaluation) query(rule *policy.Rule, t target, input *ast.Term, cache *policy.Cache) ([]Finding, error) {
	value, err := ev.timed(rule.Findings, policy.Query{Input: input, Cache: cache, Unknowns: ev.lenient || predictsUpstream(rule) || t.context.Partial()})
	var findings []Finding
	if err == nil && value != nil {
		findings, err = decodeFindings(rule, t.object, value)
	}
	return ev.redacted(rule, t, findings, err)
}

// timed runs a query of a rule until its deadline.
func (ev *evaluation) timed(run func(context.Context, policy.Query) (ast.Value, error), q policy.Query) (ast.Value, error) {
	timeout := ev.timeout
	if deadline, ok := ev.ctx.Deadline(); ok {
		timeout = max(0, min(timeout, time.Until(deadline)))
	}
	if ev.timer == nil {
		ev.cancel = topdown.NewCancel()
		ev.timer = time.AfterFunc(timeout, ev.cancel.Cancel)
	} else {
		ev.timer.Reset(timeout)
	}
	q.Cancel = ev.cancel
	value, err := run(ev.ctx, q)
	if !ev.timer.Stop() { // it has fired, and its signal cannot be taken back
		ev.timer = nil
	}
	if topdown.IsCancel(err) {
		return nil, fmt.Errorf("%w of %s", errDeadline, timeout.Round(time.Millisecond))
	}
	return value, err
}
