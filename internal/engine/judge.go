package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// Judge returns every finding of an object that g holds. At the Admission stage it judges the object
// as a CREATE, with all of g in view.
func (e *Engine) Judge(ctx context.Context, g *graph.Graph, o *graph.Object, stage Stage) Result {
	ev, choose := e.beginJudging(ctx, g, o, stage)
	result := ev.result(g, ev.findings(g, o, choose))
	if stage != Admission { // where Fill reports them
		_, rivals := result.Fills(o)
		result.Errors = append(result.Errors, rivals...)
	}
	return result
}

// beginJudging returns the evaluation and the rules for an object that is judged whole.
func (e *Engine) beginJudging(ctx context.Context, g *graph.Graph, o *graph.Object, stage Stage) (*evaluation, filter) {
	var request *Request
	if stage == Admission {
		request = &Request{Operation: policy.Create, Object: o}
	}
	if controllerMade(g, o) {
		return e.newEvaluation(ctx, stage, request), asWritten
	}
	return e.newEvaluation(ctx, stage, request), everyRule
}

// controllerMade reports whether a controller made the object from others, on which it is judged.
func controllerMade(g *graph.Graph, o *graph.Object) bool {
	return o.FromTemplate || o.TopologyOwned && !o.Topology && slices.ContainsFunc(g.Clusters(o, 1), func(key graph.Key) bool {
		cluster := g.Get(key)
		return cluster != nil && cluster.Topology
	})
}

func asWritten(rule *policy.Rule) bool { return rule.AsWritten }

// findings evaluates an object in each of its clusters.
func (ev *evaluation) findings(g *graph.Graph, o *graph.Object, choose filter) []Finding {
	if o.Topology {
		return ev.topologyFindings(g, o, choose)
	}
	if g.ClassTemplate(o) && (ev.request == nil || ev.request.Operation != policy.Delete) { // it is judged through what the class renders
		choose, ev.awaitsUse = choose.and(func(rule *policy.Rule) bool {
			return rule.AsWritten || predictsUpstream(rule) || rule.NamesOnlyTemplate(o.Kind)
		}), true
	}
	return ev.plainFindings(target{graph: g, object: o}, choose)
}

func (ev *evaluation) plainFindings(t target, choose filter) []Finding {
	runs := func(rule *policy.Rule) bool { return choose(rule) && ev.runs(rule, t) }
	if ev.observe == nil && !slices.ContainsFunc(ev.byKind[t.object.Kind], runs) {
		return nil
	}
	var findings []Finding
	contexts := t.graph.Contexts(t.object, graph.NoLimit)
	crossObject := choose.and(func(rule *policy.Rule) bool { return rule.Reads.Parts.CrossObject() })
	for _, t.context = range contexts {
		found := ev.evaluate(t, choose)
		for i := range found {
			if found[i].CrossObject && len(contexts) > 1 {
				found[i].cluster = t.context.ClusterName
			}
		}
		if findings == nil { // a large object can have very many, which are not worth copying
			findings = found
		} else {
			findings = append(findings, found...)
		}
		if !t.context.Foreign() { // the other rules would say the same in each cluster
			choose = crossObject
		}
	}
	return findings
}

// result gives each finding and error its verdict. It takes over the slice.
func (ev *evaluation) result(g *graph.Graph, findings []Finding) Result {
	result := Result{AwaitsUse: ev.awaitsUse, Findings: findings[:0]}
	for _, f := range findings {
		v := ev.verdict(g, f.Rule, f.Object)
		f.Action, f.Strict = v.actionFor(f, ev.stage), v.strict || f.Rule == protectionRule
		if f.Awaits && ev.request != nil && ev.request.StopsAtFirstError && v.action == "" && !v.strict {
			f.Action = settings.Warn
		}
		f.WouldDeny = f.Action == settings.Deny && v.warnMode && !v.neverDenies
		if v.warnMode || v.neverDenies {
			f.Action = settings.Warn
		}
		if ev.except(g, &f); f.Exception != "" {
			result.Excepted = append(result.Excepted, f)
		} else {
			result.Findings = append(result.Findings, f)
		}
	}
	result.Findings = ev.withoutRepeatsOfUpstream(result.Findings)
	result.Findings, result.Excepted = distinct(result.Findings), distinct(result.Excepted)
	for _, failure := range ev.errors {
		v := ev.verdict(g, failure.Rule, failure.Object)
		failure.Deny = failure.Deny && v.strict && !v.warnMode && !v.neverDenies && v.action != settings.Warn
		// One failure stands for a rule: the first, or the first that denies.
		excepted, _ := ev.exceptions(g, Finding{Rule: failure.Rule, Object: failure.Object})
		if len(excepted) == 0 && !slices.ContainsFunc(result.Errors, func(e RuleError) bool { return e.Rule == failure.Rule && (e.Deny || !failure.Deny) }) {
			result.Errors = append(result.Errors, failure)
		}
	}
	return result
}

// distinct sorts findings, and drops repeats.
func distinct(findings []Finding) []Finding {
	slices.SortStableFunc(findings, compareFindings)
	return slices.CompactFunc(findings, func(a, b Finding) bool { return compareFindings(a, b) == 0 })
}

// verdict is what the settings and the request say of one rule on one object.
type verdict struct {
	action           settings.Action
	strict, warnMode bool
	// neverDenies is set for the deletion of what is not protected, a copy, an add-on, and an object of another namespace than the request's.
	neverDenies bool
}

func (v verdict) actionFor(f Finding, stage Stage) settings.Action {
	return cmp.Or(v.action, stage.action(f.Basis))
}

func (ev *evaluation) verdict(g *graph.Graph, id string, o *graph.Object) verdict {
	scope := ev.Scope(g, o.Namespace)
	configured := scope.Rule(id)
	v := verdict{action: configured.Action, strict: isStrict(ev.rules[id], configured), warnMode: scope.Mode == settings.ModeWarn}
	if q := ev.request; q != nil {
		// A class makes the machines of its Clusters, wherever those are.
		elsewhere := o.Namespace != q.subject().Namespace && (!o.Topology || !v.strict)
		v.neverDenies = q.Operation == policy.Delete && id != protectionRule || q.StrictRulesOnly && !v.strict ||
			q.Addon && !ev.rules[id].Custom || elsewhere
	}
	return v
}

// Input is the document that rules get for an object.
type Input struct {
	Object   graph.Key
	Document *ast.Term
}

// Inputs returns what rules get for an object of g in check: a document for each cluster that uses it,
// and for each object that it renders. With a rule's id, they are those that the rule gets, with its params.
func (e *Engine) Inputs(ctx context.Context, g *graph.Graph, o *graph.Object, id string) []Input {
	params := ast.InternedEmptyObject
	rule := e.rules[id]
	if rule != nil {
		params = regovalue.ToTerm(rule.WithDefaults(e.Scope(g, o.Namespace).Rule(id).Params))
	}
	ev := e.newEvaluation(ctx, Check, nil)
	var inputs []Input
	ev.observe = func(t target) {
		input := ev.input(t, policy.AllParts(), params)
		if rule == nil {
			inputs = append(inputs, Input{t.object.Key, input})
			return
		}
		for _, s := range subjectsOf(rule, t.object) {
			own, _ := ev.inputOf(rule, t, s, input) // check says why it has no input.fleet
			inputs = append(inputs, Input{t.object.Key, own})
		}
	}
	ev.findings(g, o, func(*policy.Rule) bool { return false })
	return inputs
}
