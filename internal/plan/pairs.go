package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// blueprint reports whether an entry describes no running object: nothing applies it, or it has yet to be filled in.
func (p *planner) blueprint(e *check.Entry) bool {
	return e.Root.Unapplied || p.abandoned[e.Root.Root] || e.Root.Parent() == nil && unnamed(e)
}

// findAbandoned finds the overlays and files that Flux or Argo CD deployed in the base, and that nothing deploys now.
func (p *planner) findAbandoned() {
	still, loose := map[string]bool{}, map[string]bool{}
	for _, root := range p.head.Roots {
		still[root.Path] = still[root.Path] || root.Parent() != nil
	}
	var dropped []string
	for _, root := range p.base.Set.Roots {
		if path := p.relocated(root.Path); root.Parent() == nil {
			loose[path] = true
		} else if !still[path] {
			dropped = append(dropped, path)
		}
	}
	for _, root := range p.head.Roots {
		if root.Parent() == nil && !loose[root.Path] {
			p.abandoned[root.Root] = slices.ContainsFunc(dropped, func(path string) bool { return source.Within(root.Path, path) })
		}
	}
}

func unnamed(e *check.Entry) bool { return strings.Contains(e.Object.Name+e.Object.Namespace, "${") }

// identity is what makes entries of two states the same object.
type identity struct {
	graph.Key
	blueprint bool
}

func (p *planner) identityOf(e *check.Entry) identity { return identity{e.Object.Key, p.blueprint(e)} }

// index returns the entries of a state, those that are only seen too, by their identity.
func (p *planner) index(s *check.Set) map[identity][]*check.Entry {
	entries := map[identity][]*check.Entry{}
	for _, root := range s.Roots {
		for _, e := range root.Entries {
			entries[p.identityOf(e)], p.holders[e.Object] = append(entries[p.identityOf(e)], e), e
		}
	}
	return entries
}

// pairWithFiles finds each entry's earlier version, and what is deleted.
func (p *planner) pairWithFiles() {
	if p.options.Admission {
		p.base.Set.Fill(p.ctx, p.engine)
	}
	p.findAbandoned()
	old, now := p.index(p.base.Set), p.index(p.head)
	earlier, later := map[*check.Entry]*check.Entry{}, map[*check.Entry]*check.Entry{}
	for id, copies := range now {
		p.match(old[id], copies, earlier, later)
	}

	p.twins = maps.Clone(earlier)
	maps.Copy(p.twins, later)

	var gone []*graph.Object
	for _, e := range p.base.Set.Entries {
		// One of several copies is no loss, unless it was a cluster of its own, as in an overlay for another management cluster.
		namesake := now[p.identityOf(e)] != nil && (e.Object.Kind != schema.Cluster || e.Root.Name == "" || copied(e, old[p.identityOf(e)]))
		if later[e] != nil || namesake || p.blueprint(e) || p.doubtsDeletion(e) {
			continue
		}
		gone = append(gone, e.Object)
		p.deleted = append(p.deleted, pair{engine.Change{Before: e.Graph, After: p.survivors(e, later), Old: e.Object}, e})
	}
	for _, e := range p.head.Entries {
		c := engine.Change{After: e.Graph, New: e.Object, Deleted: gone, Blueprint: p.blueprint(e)}
		if before := earlier[e]; before != nil {
			c.Before, c.Old = before.Graph, before.Object
		}
		p.pairs[e] = pair{c, e}
	}
	p.deleteWithNamespaces(gone, earlier)
}

func copied(e *check.Entry, copies []*check.Entry) bool {
	return slices.ContainsFunc(copies, func(other *check.Entry) bool { return other != e && other.Object.Equal(e.Object) })
}

// match pairs the copies of one object: first those of the same root, then those that are equal, then any.
func (p *planner) match(old, now []*check.Entry, earlier, later map[*check.Entry]*check.Entry) {
	for _, fits := range []func(a, b *check.Entry) bool{
		func(a, b *check.Entry) bool { return later[a] == nil && p.sameRoot(a.Root.Root, b.Root.Root) },
		func(a, b *check.Entry) bool { return later[a] == nil && a.Object.Equal(b.Object) },
		func(a, b *check.Entry) bool { return later[a] == nil || a.Object.Equal(b.Object) },
	} {
		for _, b := range now {
			if earlier[b] != nil {
				continue
			}
			if i := slices.IndexFunc(old, func(a *check.Entry) bool { return fits(a, b) }); i >= 0 {
				earlier[b], later[old[i]] = old[i], b
			}
		}
	}
}

// survivors returns the later state as the former users of a deleted object see it.
func (p *planner) survivors(e *check.Entry, later map[*check.Entry]*check.Entry) *graph.Graph {
	for _, o := range slices.Concat(e.Graph.Referrers(e.Object.Key, graph.NoLimit), e.Graph.Affected(e.Object)) {
		if holder := p.holders[o]; p.twins[holder] != nil { // an object that both states share is held by the later
			return cmp.Or(later[holder], holder).Graph
		}
	}
	return graph.New()
}

// deleteWithNamespaces counts as deleted each Cluster that stays in the files while its Namespace goes.
func (p *planner) deleteWithNamespaces(gone []*graph.Object, earlier map[*check.Entry]*check.Entry) {
	namespaces := map[string]*check.Entry{}
	for _, o := range gone {
		if o.Kind == schema.Namespace {
			namespaces[o.Name] = p.holders[o]
		}
	}
	for _, e := range p.head.Entries {
		if before, namespace := earlier[e], namespaces[e.Object.Namespace]; before != nil && namespace != nil && e.Object.Kind == schema.Cluster && !p.blueprint(e) {
			p.deleted = append(p.deleted, pair{engine.Change{Before: before.Graph, After: e.Graph, Old: before.Object}, namespace})
		}
	}
}

// pairWithCluster takes the stored objects for the earlier versions. Applying files deletes nothing.
func (p *planner) pairWithCluster() {
	p.index(p.head)
	before := p.head.Stored.Overlay()
	for _, e := range p.head.Entries {
		if e.Stored != nil {
			before.Put(e.Stored)
		}
	}
	claimed := map[*graph.Object]bool{}
	for _, e := range p.head.Entries {
		c := engine.Change{Before: before, After: e.Graph, Old: e.Stored, New: e.Object, Blueprint: p.blueprint(e)}
		if p.pairs[e] = (pair{c, e}); e.Object.Equal(e.Stored) || c.Blueprint {
			continue
		}
		affected := e.Graph.Affected(e.Object)
		if e.Stored != nil {
			affected = append(affected, before.Affected(e.Stored)...)
		}
		for _, o := range affected {
			if e.Graph.Get(o.Key) == o && p.holders[o] == nil && !claimed[o] {
				claimed[o] = true
				p.stored[e] = append(p.stored[e], pair{engine.Change{Before: before, After: e.Graph, Old: o, New: o}, e})
			}
		}
	}
}
