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
	// Where Flux's own Kustomization leaves the files, something else has come to make it, such as the Flux Operator.
	bootstrapped := slices.ContainsFunc(p.head.Roots, func(root *check.Root) bool { return root.IsBootstrap() })
	counts := func(root *check.Root) bool { return root.Parent() != nil && (bootstrapped || !root.IsBootstrap()) }
	var earlier, later []*render.Root
	for _, root := range p.base.Set.Roots {
		if earlier = append(earlier, root.Root); !counts(root) {
			loose[p.relocated(root.Path)] = true
			continue
		}
		for path := range root.Files() {
			taken[p.relocated(path)] = true
		}
	}
	dropped := p.findDropped(counts)
	for _, root := range p.head.Roots {
		moved := slices.ContainsFunc(root.Entries, func(e *check.Entry) bool { return dropped[e.Object.Key] != nil })
		if p.abandoned[root.Parent()] || root.Parent() == nil && !loose[root.Path] && (taken[root.OwnFile()] || moved) {
			p.abandoned[root.Root], root.Unapplied = true, true
		} else {
			later = append(later, root.Root)
		}
	}
	if p.successors = render.Succession(earlier, later, p.relocated); len(p.abandoned) > 0 {
		p.head.Arrange()
	}
	for _, e := range p.head.Entries {
		if before := dropped[e.Object.Key]; before != nil && p.abandoned[e.Root.Root] && e.Object.Kind == schema.Cluster {
			p.requirePath(before.Root.Root, e)
		}
	}
}

// findDropped returns the entries of the base that only it deploys, but for the kinds that any folder may repeat.
func (p *planner) findDropped(deployed func(*check.Root) bool) map[graph.Key]*check.Entry {
	dropped := map[graph.Key]*check.Entry{}
	for _, e := range p.base.Set.Entries {
		if kind := e.Object.Kind; deployed(e.Root) && kind != schema.Namespace && kind != schema.ConfigMap && kind != schema.Secret {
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
	later := p.successors[earlier]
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
	keeps := func(e *check.Entry) bool { return p.successors.Keeps(e.Root.Root, e.Origin) }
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
	type cause struct {
		at   *check.Entry
		text string
	}
	const advice = " unless another has taken it over by then; first have it keep its objects, in a change of its own"
	namespaces := map[string]cause{}
	for _, e := range lost {
		if e.Object.Kind == schema.Namespace {
			namespaces[e.Object.Name] = cause{e, e.Object.String() + " is no longer in the files"}
		}
	}
	var handedOver []*check.Entry
	causes := map[*check.Entry]cause{}
	for _, e := range p.head.Entries {
		if before := earlier[e]; before != nil && !blueprint(e) && p.successors.Drops(before.Root.Root, before.Origin) {
			causes[before] = cause{e, fmt.Sprintf("%s is deleted or made anew, which deletes %s", before.Root.Name, e.Object)}
			if handedOver = append(handedOver, before); e.Object.Kind == schema.Namespace {
				namespaces[e.Object.Name] = causes[before]
			}
		}
	}
	takenWith := func(before, at *check.Entry, reason string) {
		change := engine.Change{Before: before.Graph, After: p.twins[before].Graph, Old: before.Object}
		p.deleted = append(p.deleted, pair{Change: change, entry: at, takenBy: reason})
	}
	for _, before := range outermost(handedOver) {
		if namespaces[before.Object.Namespace].at == nil {
			takenWith(before, causes[before].at, causes[before].text+advice)
		}
	}
	for _, e := range p.head.Entries {
		if before, namespace := earlier[e], namespaces[e.Object.Namespace]; before != nil && namespace.at != nil && e.Object.Kind == schema.Cluster && !blueprint(e) {
			takenWith(before, namespace.at, namespace.text+", and takes "+e.Object.String()+" with it")
		}
	}
}
