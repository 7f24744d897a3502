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
)

// blueprint reports whether an entry describes no running object: nothing applies it, or it has yet to be filled in.
func blueprint(e *check.Entry) bool {
	return e.Root.Unapplied || e.Root.Parent() == nil && unnamed(e)
}

func unnamed(e *check.Entry) bool { return strings.Contains(e.Object.Name+e.Object.Namespace, "${") }

// identity is what makes entries of two states the same object.
type identity struct {
	graph.Key
	blueprint bool
}

func identityOf(e *check.Entry) identity { return identity{e.Object.Key, blueprint(e)} }

// index returns the entries of a state, those that are only seen too, by their identity.
func (p *planner) index(s *check.Set) map[identity][]*check.Entry {
	entries := map[identity][]*check.Entry{}
	for _, root := range s.Roots {
		for _, e := range root.Entries {
			entries[identityOf(e)], p.holders[e.Object] = append(entries[identityOf(e)], e), e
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
	p.keepDefaults(earlier)

	lost, kept := p.partKept(slices.DeleteFunc(slices.Clone(p.base.Set.Entries), func(e *check.Entry) bool {
		return later[e] != nil || blueprint(e) || hasNamesake(e, old[identityOf(e)], now[identityOf(e)]) || p.doubtsDeletion(e)
	}))
	after, gone := beside(objectsOf(kept)), objectsOf(lost)
	for _, e := range lost {
		p.deleted = append(p.deleted, pair{Change: engine.Change{Before: e.Graph, After: after(p.survivors(e, later)), Old: e.Object}, entry: e})
	}
	for _, e := range p.head.Entries {
		c := engine.Change{After: after(e.Graph), New: e.Object, Deleted: gone, Blueprint: blueprint(e)}
		if before := earlier[e]; before != nil {
			c.Before, c.Old = before.Graph, before.Object
		}
		p.pairs[e] = pair{Change: c, entry: e}
	}
	p.deleteWithOthers(lost, earlier)
}

// hasNamesake reports whether an entry of the base is one of several copies, of which some stay. That is no loss, unless
// it was the only one that is deployed, or a cluster of its own, as in an overlay for another management cluster.
func hasNamesake(e *check.Entry, old, now []*check.Entry) bool {
	return now != nil && (!isDeployed(e) || slices.ContainsFunc(now, isDeployed)) && (e.Object.Kind != schema.Cluster || e.Root.Name == "" || copied(e, old))
}

func objectsOf(entries []*check.Entry) (objects []*graph.Object) {
	for _, e := range entries {
		objects = append(objects, e.Object)
	}
	return objects
}

// beside returns a function that shows a graph with those of some objects that it lacks.
func beside(objects []*graph.Object) func(*graph.Graph) *graph.Graph {
	made := map[*graph.Graph]*graph.Graph{}
	return func(g *graph.Graph) *graph.Graph {
		if len(objects) > 0 && made[g] == nil {
			made[g] = g.Overlay(slices.DeleteFunc(slices.Clone(objects), func(o *graph.Object) bool { return g.Get(o.Key) != nil })...)
		}
		return cmp.Or(made[g], g)
	}
}

func copied(e *check.Entry, copies []*check.Entry) bool {
	return slices.ContainsFunc(copies, func(other *check.Entry) bool {
		return other != e && other.Object.Equal(e.Object) &&
			!slices.ContainsFunc(e.Object.Refs, func(key graph.Key) bool { return !other.Graph.Get(key).Equal(e.Graph.Get(key)) })
	})
}

// match pairs the copies of one object: first those of the same root, then those that are equal, then any.
func (p *planner) match(old, now []*check.Entry, earlier, later map[*check.Entry]*check.Entry) {
	for _, fits := range []func(a, b *check.Entry) bool{
		func(a, b *check.Entry) bool { return later[a] == nil && p.successors[a.Root.Root] == b.Root.Root },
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
		c := engine.Change{Before: before, After: e.Graph, Old: e.Stored, New: e.Object, Blueprint: blueprint(e)}
		if p.pairs[e] = (pair{Change: c, entry: e}); e.Object.Equal(e.Stored) || c.Blueprint {
			continue
		}
		affected := e.Graph.Affected(e.Object)
		if e.Stored != nil {
			affected = append(affected, before.Affected(e.Stored)...)
		}
		for _, o := range affected {
			if e.Graph.Get(o.Key) == o && p.holders[o] == nil && !claimed[o] {
				claimed[o] = true
				p.stored[e] = append(p.stored[e], pair{Change: engine.Change{Before: before, After: e.Graph, Old: o, New: o}, entry: e})
			}
		}
	}
}
