package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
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
	// Addon marks one of several objects that a cluster may be waiting for. Built-in rules only warn, and only of an update.
	Addon bool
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
	if q.Operation == policy.Delete {
		g = g.Overlay(q.Old)
		return ev.result(g, ev.findings(g, q.Old, everyRule))
	}
	if q.Object.Equal(q.Old) {
		return Result{}
	}
	c := change{after: g.Overlay(q.Object), before: g.Overlay(), choose: everyRule}
	ev.before = c.before
	var findings []Finding
	if q.Old == nil {
		c.before.Delete(q.Object.Key)
		findings = ev.findings(c.after, q.Object, c.choose)
	} else {
		c.before.Put(q.Old)
		c.choose = ev.rulesReadingChangedFields()
		findings = ev.added(c.after, c.choose, ev.state(c.after, q.Object), ev.state(c.before, q.Old))
	}
	return ev.result(c.after, append(findings, ev.neighbours(c)...))
}

// change is the world before and after a request, and the rules that can tell them apart.
type change struct {
	before, after *graph.Graph
	choose        filter
	// judged holds the neighbours that have had their turn, where a request reaches them in several ways.
	judged map[placed]bool
}

// rulesReadingChangedFields chooses the rules whose findings an update can change. Most updates touch one field, such as
// the replicas, and a built-in rule cannot see a field that its code does not name.
func (ev *evaluation) rulesReadingChangedFields() filter {
	o := ev.request.Object
	fields, local := o.ChangedFields(ev.request.Old)
	if !local {
		return everyRule
	}
	naming := ev.naming()
	return func(rule *policy.Rule) bool {
		return rule.Custom || rule.AsWritten || rule.Reads.AnyField || predictsUpstream(rule) && o.Options.FromFile ||
			rule.Reads.Parts.Has(policy.Azure) && ev.azure != nil ||
			rule.Reads.Parts.Has(policy.Addons) && o.Kind == schema.Cluster && slices.Contains(fields, "labels") ||
			slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(naming[field], rule) })
	}
}

// Fill returns the values that the rules set in a new object: none in warn mode.
func (e *Engine) Fill(ctx context.Context, g *graph.Graph, q Request) ([]Fill, []RuleError) {
	if !e.MayFill(q.Object.Kind) || e.Scope(g, q.Object.Namespace).Mode == settings.ModeWarn {
		return nil, nil
	}
	ev := e.newEvaluation(ctx, Admission, &q)
	g = g.Overlay(q.Object)
	return ev.result(g, ev.findings(g, q.Object, mayFill)).Fills(q.Object)
}
