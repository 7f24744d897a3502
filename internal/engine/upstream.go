package engine

import (
	"cmp"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/upstream"
)

// predictsUpstream reports whether a rule says what the webhooks of Cluster API or CAPZ would answer.
func predictsUpstream(rule *policy.Rule) bool { return !rule.Custom && rule.Category == "upstream" }

// leftToUpstream reports whether upstream's webhooks speak for themselves: the object is stored, or on its way to them.
func (t target) leftToUpstream() bool { return !t.object.Options.FromFile && !t.rendered }

// upstreamTerm returns input.upstream, or nil where upstream is sent nothing that is ours to predict.
func (ev *evaluation) upstreamTerm(t target) *ast.Term {
	if t.leftToUpstream() {
		return nil
	}
	review := upstream.Review{Graph: t.graph, Object: cmp.Or(t.written, t.object)}
	if t.rendered {
		earlier := ev.renderedBefore(t)
		if t.object.Equal(earlier) {
			return nil
		}
		review = ev.renderedReview(t, earlier)
	} else if q := ev.request; q != nil && q.Old != nil && q.Object == review.Object && ev.exists(t, q.Old) {
		review.Old = q.Old
	}
	return regovalue.ToTerm(review.Input(ev.ctx))
}

// exists reports whether an earlier version is stored, or can be. One in a file that upstream refuses was never created.
func (ev *evaluation) exists(t target, old *graph.Object) bool {
	return old.UID != "" || !upstream.BreaksSchema(ev.ctx, old) && len(ev.refusals(t.graph, old)) == 0
}

// refusals returns what upstream holds against the creation of an object.
func (ev *evaluation) refusals(g *graph.Graph, o *graph.Object) []Finding {
	copied := *o
	copied.Options.FromFile = true
	return ev.newEvaluation(ev.ctx, ev.stage, nil).plainFindings(target{graph: g, object: &copied}, predictsUpstream)
}

// refusedAt reports whether upstream refuses a field of an object in a file, which then has that finding itself.
func (ev *evaluation) refusedAt(g *graph.Graph, o *graph.Object, path fieldpath.Path) bool {
	return o != nil && o.Options.FromFile && slices.ContainsFunc(ev.refusals(g, o), func(f Finding) bool { return slices.Equal(f.Path, path) })
}

// renderedReview returns what the topology controller sends for a rendered object. It never updates a template,
// but makes another.
func (ev *evaluation) renderedReview(t target, earlier *graph.Object) upstream.Review {
	creation := upstream.Review{Graph: t.graph, Object: t.object}
	g, cluster := t.from.graph, t.from.cluster
	switch {
	case t.object.Kind.Template():
	case cluster.UID != "":
		if stored := upstream.StoredPart(t.object, g.Contexts(cluster, 1)[0].Related()); stored != nil {
			return upstream.RenderedUpdate(t.graph, t.object, cmp.Or(earlier, t.object), stored)
		}
	case earlier != nil && ev.exists(t, earlier):
		return upstream.RenderedUpdate(t.graph, t.object, earlier, nil)
	}
	return creation
}

// deadlock returns upstream's refusals of a changed class for its Clusters as they were, where it also refuses
// one of those as it will be, for the class as it was. Such a change cannot be applied in any order.
func (ev *evaluation) deadlock(c Change) []Finding {
	refused := func(old, o *graph.Object) []Finding {
		alone := ev.newEvaluation(ev.ctx, ev.stage, &Request{Operation: policy.Update, Object: o, Old: old})
		return alone.plainFindings(target{graph: c.Before.Overlay(o), object: o}, predictsUpstream)
	}
	if c.New.Kind != schema.ClusterClass {
		return nil
	}
	findings := refused(c.Old, c.New)
	if len(findings) == 0 || !ev.exists(target{graph: c.Before}, c.Old) || !slices.ContainsFunc(c.After.Referrers(c.New.Key, graph.NoLimit), func(cluster *graph.Object) bool {
		old := c.Before.Get(cluster.Key)
		return old != nil && !old.Equal(cluster) && len(refused(old, cluster)) > 0
	}) {
		return nil
	}
	for i := range findings {
		findings[i].Fix = "take three changes: add the new to the class, move its Clusters over, and then remove the old"
	}
	return findings
}

// withoutRepeatsOfUpstream drops a predicted refusal where another rule denies the same field.
func (e *Engine) withoutRepeatsOfUpstream(findings []Finding) []Finding {
	predicted := func(f Finding) bool { return predictsUpstream(e.rules[f.Rule]) }
	if !slices.ContainsFunc(findings, predicted) {
		return findings
	}
	ours := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return predicted(f) || f.Action != settings.Deny })
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return predicted(f) && slices.ContainsFunc(ours, func(own Finding) bool { return own.Object.Key == f.Object.Key && slices.Equal(own.Path, f.Path) })
	})
}
