package plan

import (
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/render"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

func isDeployed(e *check.Entry) bool { return e.Root.Parent() != nil }

// findAbandoned finds the overlays and files that Flux or Argo CD deployed in the base, there or elsewhere, and that nothing deploys now.
func (p *planner) findAbandoned() {
	loose, taken := map[string]bool{}, map[string]bool{}
	for _, root := range p.base.Set.Roots {
		if root.Parent() == nil {
			loose[p.relocated(root.Path)] = true
			continue
		}
		for path := range root.Files() {
			taken[p.relocated(path)] = true
		}
	}
	dropped := p.findDropped()
	for _, root := range p.head.Roots {
		moved := slices.ContainsFunc(root.Entries, func(e *check.Entry) bool { return dropped[e.Object.Key] != nil })
		if p.abandoned[root.Parent()] || root.Parent() == nil && !loose[root.Path] && (taken[root.OwnFile()] || moved) {
			p.abandoned[root.Root], root.Unapplied = true, true
		} else {
			p.deployed.Add(root.Root)
		}
	}
	if len(p.abandoned) > 0 {
		p.head.Arrange()
	}
	for _, e := range p.head.Entries {
		if before := dropped[e.Object.Key]; before != nil && p.abandoned[e.Root.Root] && e.Object.Kind == schema.Cluster {
			p.requirePath(before.Root.Root, e)
		}
	}
}

// findDropped returns the entries of the base that only it deploys, but for the kinds that any folder may repeat.
func (p *planner) findDropped() map[graph.Key]*check.Entry {
	dropped := map[graph.Key]*check.Entry{}
	for _, e := range p.base.Set.Entries {
		if kind := e.Object.Kind; isDeployed(e) && kind != schema.Namespace && kind != schema.ConfigMap && kind != schema.Secret {
			dropped[e.Object.Key] = e
		}
	}
	for _, e := range p.head.Entries {
		if isDeployed(e) {
			delete(dropped, e.Object.Key)
		}
	}
	return dropped
}

// requirePath reports a deployer whose folder has moved away from under it.
func (p *planner) requirePath(earlier *render.Root, moved *check.Entry) {
	later := p.deployed.Like(earlier)
	if later == nil || len(later.Objects) > 0 || !later.SameSource(earlier) || source.Within(moved.Root.Path, p.relocated(earlier.Path)) {
		return
	}
	for _, gap := range later.Gaps {
		gap.Message.Message = fmt.Sprintf("%s names the path %s, which this change moves or removes, so it can apply nothing; give it the new path", later.Name, gap.Address)
		if gap.Reason == render.Remote && !slices.Contains(p.head.Errors, gap.Message) {
			p.head.Errors = append(p.head.Errors, gap.Message)
		}
	}
}

// partKept sorts the entries that leave the files into those that are deleted and those that nothing prunes.
func (p *planner) partKept(leaving []*check.Entry) (lost, kept []*check.Entry) {
	keeps := func(e *check.Entry) bool { return p.deployed.Keeps(e.Root.Root, e.Origin) }
	emptied := map[string]bool{}
	for _, e := range leaving {
		if e.Object.Kind == schema.Namespace && !keeps(e) {
			emptied[e.Object.Name] = true
		}
	}
	for _, e := range leaving {
		if !keeps(e) || emptied[e.Object.Namespace] {
			lost = append(lost, e)
		} else {
			kept = append(kept, e)
		}
	}
	for _, e := range outermost(kept) {
		p.head.Notes = append(p.head.Notes, e.Origin.Place(nil).Message(e.Object.String()+" is no longer applied, and keeps running, since nothing prunes it"))
	}
	return lost, kept
}

// outermost returns the Clusters among some entries, and the groups of machines of other clusters.
func outermost(entries []*check.Entry) []*check.Entry {
	held := map[graph.Key]bool{}
	for _, e := range entries {
		held[e.Object.Key] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e *check.Entry) bool {
		o := e.Object
		return o.Kind != schema.Cluster && (!o.OwnsMachines() || held[graph.Key{Kind: schema.Cluster, Namespace: o.Namespace, Name: clusterOf(e.Graph, o)}])
	})
}

// deleteWithOthers counts as deleted what stays in the files while its Namespace goes, or what has deployed it so far.
func (p *planner) deleteWithOthers(lost []*check.Entry, earlier map[*check.Entry]*check.Entry) {
	namespaces := map[string]*check.Entry{}
	for _, e := range lost {
		if e.Object.Kind == schema.Namespace {
			namespaces[e.Object.Name] = e
		}
	}
	takenWith := func(before, at *check.Entry, reason string) {
		change := engine.Change{Before: before.Graph, After: p.twins[before].Graph, Old: before.Object}
		p.deleted = append(p.deleted, pair{Change: change, entry: at, takenBy: reason})
	}
	var handedOver []*check.Entry
	for _, e := range p.head.Entries {
		switch before, namespace := earlier[e], namespaces[e.Object.Namespace]; {
		case before == nil || blueprint(e):
		case namespace != nil && e.Object.Kind == schema.Cluster:
			takenWith(before, namespace, namespace.Object.String()+" is no longer in the files, and takes "+e.Object.String()+" with it")
		case namespace == nil && isDeployed(before) && p.deployed.Like(before.Root.Root) == nil && !p.deployed.Keeps(before.Root.Root, before.Origin):
			handedOver = append(handedOver, before)
		}
	}
	for _, before := range outermost(handedOver) {
		takenWith(before, p.twins[before], fmt.Sprintf(
			"%s goes, and deletes %s unless another has taken it over by then; first have it keep its objects, in a change of its own", before.Root.Name, before.Object))
	}
}
