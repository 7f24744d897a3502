package engine

import (
	"context"
	"slices"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
)

// protectionRule is the one rule that may refuse a deletion.
const protectionRule = "cluster-protected"

func protects(rule *policy.Rule) bool { return rule.ID == protectionRule }

// Change is one object in two states of the world, between which any others may change too.
type Change struct {
	Before, After *graph.Graph
	// Old is nil for an object that is created, and New for one that is deleted.
	Old, New *graph.Object
	// Deleted holds all that the change deletes.
	Deleted []*graph.Object
	// Blueprint marks an object that is not applied as it is, so that an edit of it is no update.
	Blueprint bool
}

// Compare returns the findings that an object has after a change and did not have before it.
func (e *Engine) Compare(ctx context.Context, c Change, stage Stage) Result {
	switch {
	case c.New == nil:
		ev := e.newEvaluation(ctx, stage, &Request{Operation: policy.Delete, Old: c.Old})
		// Protection must be lifted in a change of its own, so its rule sees the Cluster as it was.
		others := ev.findings(c.After.Overlay(c.Old), c.Old, func(rule *policy.Rule) bool { return !protects(rule) })
		return ev.result(c.Before, append(others, ev.findings(c.Before, c.Old, protects)...))
	case c.Old == nil:
		ev, choose := e.beginJudging(ctx, c.After, c.New, stage)
		return ev.result(c.After, ev.blamingDeletions(c, ev.findings(c.After, c.New, choose)))
	}
	ev, choose := e.beginJudging(ctx, c.After, c.New, stage)
	if ev.request = nil; !c.Blueprint {
		ev.before = c.Before
	}
	var findings []Finding
	if !c.New.Equal(c.Old) && !c.Blueprint {
		ev.request = &Request{Operation: policy.Update, Object: c.New, Old: c.Old}
		findings = append(ev.deadlock(c), ev.findings(c.Before.Overlay(c.New), c.New, protects)...)
	}
	findings = append(findings, ev.added(c.After, choose, ev.state(c.After, c.New), ev.state(c.Before, c.Old))...)
	old := slices.Clone(ev.old)
	findings = append(findings, ev.firstUses(c)...)
	old = slices.DeleteFunc(old, func(f Finding) bool { return holds(findings, f) })
	result := ev.result(c.After, ev.blamingDeletions(c, findings))
	result.Old = ev.result(c.After, old).Findings
	return result
}

// firstUses judges a template in each cluster that starts to use it, as the webhook will.
func (ev *evaluation) firstUses(c Change) (findings []Finding) {
	if !c.New.Kind.Template() {
		return nil
	}
	for _, later := range c.After.Contexts(c.New, graph.NoLimit) {
		if earlier, _ := c.Before.ContextIn(c.Old, later.ClusterName); len(later.Groups) > 0 && len(earlier.Groups) == 0 {
			t := target{graph: c.After, object: c.New, context: later}
			findings = append(findings, ev.firstUse(t, func(rule *policy.Rule) bool { return !predictsUpstream(rule) }, ev.state(c.Before, c.Old))...)
		}
	}
	return findings
}

// blamingDeletions makes firm the findings that miss an object which the change deletes: that one is not elsewhere.
func (ev *evaluation) blamingDeletions(c Change, findings []Finding) []Finding {
	missing := map[string]bool{}
	for _, f := range findings {
		if f.Basis == policy.Absent && len(c.Deleted) > 0 {
			missing[f.Rule] = true
		}
	}
	if len(missing) == 0 {
		return findings
	}
	anyway, _ := ev.apart(ev.state(c.After.Overlay(c.Deleted...), c.New), among(missing))
	for i, f := range findings {
		if f.Basis == policy.Absent && !holds(anyway, f) {
			findings[i].Basis = policy.Related
		}
	}
	return findings
}

func holds(findings []Finding, f Finding) bool {
	return slices.ContainsFunc(findings, func(other Finding) bool {
		return other.Rule == f.Rule && other.Object.Key == f.Object.Key && other.Key == f.Key
	})
}
