package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
)

const (
	// admissionFanOut bounds the users of a shared object that one request looks at.
	admissionFanOut = 8
	// renderLimit bounds the Clusters that are rendered for a change to their class.
	renderLimit = 3
)

// Request is a change to one object.
type Request struct {
	Operation policy.Operation
	User      string
	Groups    []string
	// Object is nil for a DELETE, and Old for a CREATE.
	Object, Old *graph.Object
	// StrictRulesOnly marks an object that is copied rather than written: only strict rules deny it.
	StrictRulesOnly bool
	// StopsAtFirstError marks a sender that gives up on the other objects of its apply when one is refused.
	StopsAtFirstError bool
	// Stage picks the column of the verdict table. It is Admission in the webhook.
	Stage Stage
}

func (q *Request) subject() *graph.Object { return cmp.Or(q.Object, q.Old) }

// Admit returns the findings that a request adds, to its object and to those around it.
// What g holds under the object's own key is ignored.
func (e *Engine) Admit(ctx context.Context, g *graph.Graph, q Request) Result {
	ev := e.newEvaluation(ctx, q.Stage, &q)
	var choose filter = func(rule *policy.Rule) bool { return rule.RunsOn(q.Operation) }
	if q.Operation == policy.Delete {
		g = g.Overlay(q.Old)
		return ev.result(g, ev.findings(g, q.Old, choose))
	}
	if q.Object.Equal(q.Old) {
		return Result{}
	}
	after, before := g.Overlay(q.Object), g.Overlay()
	var findings []Finding
	if q.Old == nil {
		before.Delete(q.Object.Key)
		findings = ev.findings(after, q.Object, choose)
	} else {
		before.Put(q.Old)
		choose = choose.and(ev.rulesReadingChangedFields())
		findings = ev.added(ev.findings(after, q.Object, choose), func(rules filter) []Finding { return ev.findings(before, q.Old, rules) })
	}
	return ev.result(after, append(findings, ev.neighbours(before, after, choose)...))
}

// rulesReadingChangedFields chooses the rules whose findings an update can change. Most updates touch one field, such as
// the replicas, and a built-in rule cannot see a field that its code does not name.
func (ev *evaluation) rulesReadingChangedFields() filter {
	o := ev.request.Object
	fields, local := o.ChangedFields(ev.request.Old)
	return func(rule *policy.Rule) bool {
		return !local || rule.Custom || rule.AsWritten || rule.Reads.AnyField ||
			rule.Reads.Parts.Has(policy.Azure) && ev.azure != nil ||
			rule.Reads.Parts.Has(policy.Addons) && o.Kind == schema.Cluster && slices.Contains(fields, "labels") ||
			slices.ContainsFunc(fields, func(field string) bool { return rule.Reads.Literals[field] })
	}
}

// added drops the findings that were there before. Only the rules that found something run on the old state.
func (ev *evaluation) added(findings []Finding, earlier func(filter) []Finding) []Finding {
	if len(findings) == 0 {
		return nil
	}
	failures := len(ev.errors)
	old := map[identity]bool{}
	for _, f := range earlier(func(rule *policy.Rule) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == rule.ID })
	}) {
		old[f.identity()] = true
	}
	// A rule that the old state breaks is not this request's doing. One that ran out of time leaves open what is new.
	late := slices.DeleteFunc(ev.errors[failures:], func(e RuleError) bool { return !errors.Is(e.Err, errDeadline) })
	ev.errors = ev.errors[:failures+len(late)]
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return old[f.identity()] || slices.ContainsFunc(late, func(e RuleError) bool { return e.Rule == f.Rule })
	})
}

// neighbours returns what the request adds to other objects, so that a fault shows whichever of its objects comes last.
func (ev *evaluation) neighbours(before, after *graph.Graph, choose filter) []Finding {
	o := ev.request.Object
	if o.Topology || o.FromTemplate { // the rest of the cluster is rendered, or does not see it
		return nil
	}
	choose = choose.and(func(rule *policy.Rule) bool { return rule.RunsOn(policy.Update) && rule.Reads.Parts.CrossObject() })
	ev.amongNeighbours = true
	partOfClass := o.Kind == schema.ClusterClass || after.ClassTemplate(o)
	var findings []Finding
	rendered := 0
	for _, n := range after.Affected(o, admissionFanOut) {
		switch {
		case n.Terminating:
		case n.Topology && partOfClass && rendered < renderLimit:
			rendered++
			findings = append(findings, ev.classChange(before, after, n)...)
		case !n.Topology && slices.ContainsFunc(ev.byKind[n.Kind], choose):
			findings = append(findings, ev.neighbour(before, after, n, choose)...)
		}
	}
	return findings
}

// neighbour runs the rules that read something that the request changes.
func (ev *evaluation) neighbour(before, after *graph.Graph, n *graph.Object, choose filter) []Finding {
	old := before.Contexts(n, admissionFanOut)
	var findings []Finding
	for _, c := range after.Contexts(n, admissionFanOut) {
		differs := policy.AllParts()
		for _, earlier := range old {
			differs = differs.Intersection(changed(earlier, c))
		}
		if ev.azure == nil {
			differs = differs.Without(policy.Azure)
		}
		if ev.request.Object.Kind == schema.ClusterResourceSet { // the one add-on that is judged too
			differs.Fields |= policy.Addons
		}
		affected := choose.and(func(rule *policy.Rule) bool { return rule.Reads.Parts.Overlaps(differs) })
		findings = append(findings, ev.evaluate(target{graph: after, object: n, context: c}, affected)...)
	}
	return ev.added(findings, func(rules filter) []Finding { return ev.findings(before, n, rules) })
}

// classChange returns what a change to a class or its template adds to a Cluster. None of it is
// certain, since the Cluster's variables may be changing in the same apply.
func (ev *evaluation) classChange(before, after *graph.Graph, cluster *graph.Object) []Finding {
	found := ev.findings(after, cluster, func(rule *policy.Rule) bool { return rule.RunsOn(policy.Update) })
	found = ev.added(found, func(rules filter) []Finding { return ev.findings(before, cluster, rules) })
	for i := range found {
		if found[i].Basis == policy.Certain {
			found[i].Basis = policy.Related
		}
	}
	return found
}

// Fill returns the values that the rules set in a new object: none in warn mode.
func (e *Engine) Fill(ctx context.Context, g *graph.Graph, q Request) ([]Fill, []RuleError) {
	var choose filter = func(rule *policy.Rule) bool { return rule.Reads.Literals["fill"] && rule.RunsOn(policy.Create) }
	if !slices.ContainsFunc(e.byKind[q.Object.Kind], choose) || e.Scope(g, q.Object.Namespace).Mode == settings.ModeWarn {
		return nil, nil
	}
	ev := e.newEvaluation(ctx, Admission, &q)
	g = g.Overlay(q.Object)
	return ev.result(g, ev.findings(g, q.Object, choose)).Fills(q.Object)
}
