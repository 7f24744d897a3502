package engine

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// A class, an identity or an add-on may serve thousands of clusters. So many of them get every rule,
// and the rest only those that the administrator insists on.
const (
	classSample  = 3
	sharedSample = 8
)

// neighbours returns what the request adds to other objects, so that a fault shows whichever of its objects comes last.
func (ev *evaluation) neighbours(c change) []Finding {
	q := ev.request
	if q.Object.Topology { // the rest of its cluster is rendered
		return nil
	}
	ev.amongNeighbours = true
	reaches := c.after.Reaches(q.Object)
	if q.Old != nil && (q.Old.IsAddon() || !q.Object.SameLinks(q.Old)) { // what it leaves may miss it
		reaches = append(reaches, c.before.Reaches(q.Old)...)
	}
	var findings []Finding
	seen, insisted := 0, map[string]filter{}
	if len(reaches) > 1 {
		c.judged = map[placed]bool{}
	}
	for _, reach := range reaches {
		var only filter = everyRule
		if reach.Through != nil {
			seen++
		}
		if namespace := reach.Cluster.Namespace; reach.Through != nil && seen > sampleOf(reach.Through) {
			if _, known := insisted[namespace]; !known {
				insisted[namespace] = ev.rulesPastSample(c.after, reach)
			}
			if only = insisted[namespace]; only == nil {
				continue
			}
		}
		outOfTime := ev.ctx.Err() != nil
		found := ev.within(c, reach, only)
		findings = append(findings, found...)
		if outOfTime && (len(ev.errors) > 0 || len(found) > 0) { // the answer says that time ran out
			break
		}
	}
	return findings
}

func sampleOf(shared *graph.Object) int {
	if shared.Kind == schema.ClusterClass {
		return classSample
	}
	return sharedSample
}

// rulesPastSample chooses the rules that could deny the request for a cluster beyond the sample. It is nil for none.
func (ev *evaluation) rulesPastSample(g *graph.Graph, reach graph.Reach) filter {
	q := ev.request
	if reach.Through.Kind != schema.ClusterClass && reach.Cluster.Namespace != q.Object.Namespace ||
		q.Object.Kind == schema.ClusterClass && q.Object.SameSpec(q.Old) {
		return nil
	}
	scope, ids := ev.Scope(g, reach.Cluster.Namespace), map[string]bool{}
	for id, rule := range ev.rules {
		if configured := scope.Rule(id); configured.Action == settings.Deny || strictAndOn(rule, configured) {
			ids[id] = true
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return among(ids)
}

// placed is an object in one of its clusters.
type placed struct{ object, cluster graph.Key }

// within returns what the request adds to one part of one cluster.
func (ev *evaluation) within(c change, reach graph.Reach, only filter) []Finding {
	o := ev.request.Object
	var findings []Finding
	for _, n := range reach.Objects() {
		place := placed{n.Key, reach.Cluster}
		done := c.judged[place]
		if c.judged != nil {
			c.judged[place] = true
		}
		switch {
		case done:
		case n.Key == o.Key || n.Terminating || c.after.ClassTemplate(n):
		case n.Topology && reach.Through != nil && reach.Through.Kind == schema.ClusterClass:
			findings = append(findings, ev.classChange(c, n, only)...)
		case !n.Topology && (!o.FromTemplate || slices.Contains(o.Refs, n.Key)): // no other object sees a copy of a template
			findings = append(findings, ev.neighbour(c, n, reach.Cluster.Name, only)...)
		}
	}
	return findings
}

// neighbour judges an object in the request's cluster, whichever others share it.
func (ev *evaluation) neighbour(c change, n *graph.Object, cluster string, only filter) []Finding {
	choose := only.and(c.choose).and(func(rule *policy.Rule) bool { return rule.Reads.Parts.CrossObject() })
	mayBeFirstUse := n.Kind.Template() && !ev.request.Object.SameLinks(ev.request.Old)
	if !mayBeFirstUse && !slices.ContainsFunc(ev.byKind[n.Kind], choose) {
		return nil
	}
	later, earlier := target{graph: c.after, object: n}, target{graph: c.before, object: n}
	var isThere, wasThere bool
	if later.context, isThere = c.after.ContextIn(n, cluster); !isThere {
		return nil
	}
	earlier.context, wasThere = c.before.ContextIn(n, cluster)
	old := func(rules filter) []Finding {
		if !wasThere || c.before.ClassTemplate(n) {
			return nil
		}
		return ev.evaluate(earlier, rules)
	}
	if mayBeFirstUse && (len(later.context.Groups) > 0 && len(earlier.context.Groups) == 0 || c.after.Used(n) && !c.before.Used(n)) {
		return ev.firstUse(later, only, old)
	}
	if wasThere {
		differs := ev.changedParts(earlier.context, later.context)
		choose = choose.and(func(rule *policy.Rule) bool { return rule.Reads.Parts.Overlaps(differs) })
	}
	ev.failuresDeny = false
	return ev.added(c.after, choose, func(rules filter) []Finding { return ev.evaluate(later, rules) }, old)
}

// changedParts returns the parts of the input that differ between two contexts of one object.
func (ev *evaluation) changedParts(before, after graph.Context) policy.Parts {
	p := policy.Parts{Kinds: before.ChangedKinds(after)}
	if p.Kinds != (schema.KindSet{}) && ev.azure != nil {
		p.Fields |= policy.Azure
	}
	if before.Cluster != after.Cluster || ev.request.Object.IsAddon() {
		p.Fields |= policy.Addons
	}
	if !slices.Equal(before.Groups, after.Groups) {
		p.Fields |= policy.Groups
	}
	return p
}

// firstUse judges a template from which the request has a cluster make its first machines. It is judged as a new
// object is: until now it may have passed for a class's, or have been another cluster's old fault.
func (ev *evaluation) firstUse(t target, choose filter, old state) []Finding {
	t.fresh, ev.failuresDeny = true, true
	findings := ev.added(t.graph, choose, func(rules filter) []Finding { return ev.evaluate(t, rules) }, func(rules filter) []Finding {
		return slices.DeleteFunc(old(rules), func(f Finding) bool {
			return ev.verdict(t.graph, f.Rule, f.Object).actionFor(f, ev.stage) == settings.Deny
		})
	})
	if !t.object.Kind.Azure { // it can be edited, perhaps later in the same apply
		for i := range findings {
			findings[i].Awaits = true
		}
	}
	return findings
}

// classChange returns what a change to a class or its template adds to a Cluster. Only what a strict rule finds
// is certain, since the Cluster's variables may be changing in the same apply.
func (ev *evaluation) classChange(c change, cluster *graph.Object, choose filter) []Finding {
	ev.failuresDeny = true
	found := ev.added(c.after, choose, ev.state(c.after, cluster), ev.state(c.before, cluster))
	for i, f := range found {
		if f.Basis == policy.Certain && !ev.verdict(c.after, f.Rule, cluster).strict {
			found[i].Basis = policy.Related
		}
	}
	return found
}
