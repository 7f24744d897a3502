package graph

import (
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// members is the objects of one cluster. The contexts of all of them share it, so that one context costs
// the same in a cluster of any size.
type members struct {
	cluster Key
	// changes is the count of writes to the graph and its parents when the objects were gathered.
	changes uint64
	// objects is in the order of their keys, and so is each list of byKind and referrers.
	objects   []*Object
	byKind    map[*schema.Kind]*sameKind
	referrers map[Key][]*Object
	partial   bool
}

// noMembers is those of an object that belongs to no cluster.
var noMembers = &members{}

// sameKind is a cluster's objects of one kind, and those as a Rego array.
type sameKind struct {
	objects []*Object
	once    sync.Once
	array   *ast.Term
	// twice is the array and then the same again.
	twice     *ast.Array
	onceTwice sync.Once
}

// manyOfAKind is the count past which a copy of the array for each of its objects would cost more than their rules.
const manyOfAKind = 100

// after returns all objects but the one at a position, starting after it. It copies nothing.
func (s *sameKind) after(position int) *ast.Term {
	s.onceTwice.Do(func() { s.twice = arrayOf(slices.Concat(s.objects, s.objects)).Value.(*ast.Array) })
	return ast.NewTerm(s.twice.Slice(position+1, position+len(s.objects)))
}

func (s *sameKind) term() *ast.Term {
	s.once.Do(func() { s.array = arrayOf(s.objects) })
	return s.array
}

func arrayOf(objects []*Object) *ast.Term {
	terms := make([]*ast.Term, len(objects))
	for i, o := range objects {
		terms[i] = o.value
	}
	return ast.ArrayTerm(terms...)
}

// membersOf returns the objects of a cluster. Each of them asks for it in turn, so the answer is kept.
func (g *Graph) membersOf(cluster Key) *members {
	var changes uint64
	for layer := g; layer != nil; layer = layer.parent {
		changes += layer.changes.Load()
	}
	for i := range g.members {
		if known := g.members[i].Load(); known != nil && known.cluster == cluster && known.changes == changes {
			return known
		}
	}
	claimed := slices.DeleteFunc(g.lookup(keyOf(memberOf, cluster.Namespace, cluster.Name), NoLimit), isFromTemplate)
	m := &members{
		cluster: cluster, changes: changes, objects: sortObjects(g.follow(claimed)),
		byKind: map[*schema.Kind]*sameKind{}, referrers: map[Key][]*Object{},
	}
	for _, o := range m.objects {
		if m.byKind[o.Kind] == nil {
			m.byKind[o.Kind] = &sameKind{}
		}
		m.byKind[o.Kind].objects = append(m.byKind[o.Kind].objects, o)
		for _, key := range o.Refs {
			m.referrers[key] = append(m.referrers[key], o)
		}
		m.partial = m.partial || o.Partial()
	}
	g.members[g.next.Add(1)%uint32(len(g.members))].Store(m)
	return m
}

func (m *members) has(key Key) bool {
	_, found := slices.BinarySearchFunc(m.objects, key, byKey)
	return found
}

func isFromTemplate(o *Object) bool { return o.FromTemplate }

// follow adds all that the objects lead to, short of Secrets and of what a shared object names.
func (g *Graph) follow(objects []*Object) []*Object {
	seen := make(map[Key]struct{}, 2*len(objects))
	for _, o := range objects {
		seen[o.Key] = struct{}{}
	}
	for i := 0; i < len(objects); i++ {
		if shared(objects[i].Kind) {
			continue
		}
		for _, key := range objects[i].Refs {
			if _, found := seen[key]; !found && key.Kind != schema.Secret {
				seen[key] = struct{}{}
				if target := g.Get(key); target != nil {
					objects = append(objects, target)
				}
			}
		}
	}
	return objects
}

// Clusters returns the keys of the clusters that use an object, up to about limit. The Clusters need not exist.
func (g *Graph) Clusters(o *Object, limit int) []Key {
	var keys []Key
	for _, name := range g.clusterNames(o, limit, 0) {
		keys = append(keys, Key{schema.Cluster, o.Namespace, name})
	}
	return keys
}

func (g *Graph) clusterNames(o *Object, limit, depth int) []string {
	if o.clusterName != "" {
		return []string{o.clusterName}
	}
	const longestChain = 3 // template, control plane, Cluster; a longer one is a loop
	if shared(o.Kind) || depth == longestChain {
		return nil
	}
	var names []string
	for _, referrer := range g.Referrers(o.Key, limit) {
		names = append(names, g.clusterNames(referrer, limit, depth+1)...)
	}
	if len(names) == 0 && o.clusterLabel != "" {
		return []string{o.clusterLabel}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Used reports whether anything but a ClusterClass names the object.
func (g *Graph) Used(o *Object) bool {
	for limit := 4; ; limit *= 4 {
		referrers := g.Referrers(o.Key, limit)
		if slices.ContainsFunc(referrers, func(r *Object) bool { return r.Kind != schema.ClusterClass }) {
			return true
		}
		if len(referrers) < limit/2 { // an overlay may have hidden some
			return false
		}
	}
}

// ClassTemplate reports whether ClusterClasses name the object, and nothing else does.
func (g *Graph) ClassTemplate(o *Object) bool {
	return o.Kind.Template() && !g.Used(o) && len(g.Referrers(o.Key, referrerLimit)) > 0
}

// Missing returns the objects of judged kinds that g lacks, and to which the object leads, or a class that names it.
func (g *Graph) Missing(o *Object) (missing []Key) {
	queue := append(slices.DeleteFunc(g.Referrers(o.Key, referrerLimit), func(r *Object) bool { return r.Kind != schema.ClusterClass }), o)
	for i := 0; i < len(queue) && i < 2*referrerLimit; i++ {
		for _, key := range queue[i].Refs {
			switch found := g.Get(key); {
			case !key.Kind.Judged() || key == o.Key:
			case found == nil:
				missing = append(missing, key)
			case !slices.Contains(queue, found):
				queue = append(queue, found)
			}
		}
	}
	return missing
}
