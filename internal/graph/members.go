package graph

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// members is the objects of one cluster. The contexts of all of them share it, so that one context costs
// the same in a cluster of any size.
type members struct {
	cluster Key
	// changes is the count of writes to the graph and its parents when the objects were gathered.
	changes uint64
	// objects is in the order of their keys, and so is each list of kinds.
	objects []*Object
	kinds   []sameKind
	// references is in the order of what they name.
	references []reference
	partial    bool
}

// reference is an entry of an object's Refs.
type reference struct {
	to   *Key
	from *Object
}

// noMembers is those of an object that belongs to no cluster.
var noMembers = &members{}

// sameKind is a cluster's objects of one kind, and those as a Rego array.
type sameKind struct {
	objects []*Object
	array   atomic.Pointer[ast.Term]
	// twice is the array and then the same again.
	twice atomic.Pointer[ast.Term]
}

// manyOfAKind is the count past which a copy of the array for each of its objects would cost more than their rules.
const manyOfAKind = 100

// after returns all objects but the one at a position, starting after it. It copies nothing.
func (s *sameKind) after(position int) *ast.Term {
	if s.twice.Load() == nil {
		s.twice.Store(arrayOf(slices.Concat(s.objects, s.objects)))
	}
	return ast.NewTerm(s.twice.Load().Value.(*ast.Array).Slice(position+1, position+len(s.objects)))
}

func (s *sameKind) term() *ast.Term {
	if s.array.Load() == nil {
		s.array.Store(arrayOf(s.objects))
	}
	return s.array.Load()
}

func arrayOf(objects []*Object) *ast.Term {
	terms := make([]*ast.Term, len(objects))
	for i, o := range objects {
		terms[i] = o.Term()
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
	m := newMembers(g.follow(claimed))
	m.cluster, m.changes = cluster, changes
	g.members[g.next.Add(1)%uint32(len(g.members))].Store(m)
	return m
}

func newMembers(objects []*Object) *members {
	m := &members{objects: objects, kinds: make([]sameKind, 0, min(len(objects), 12)), references: make([]reference, 0, 2*len(objects))}
	for i, o := range objects {
		switch same := m.ofKind(o.Kind); {
		case same == nil:
			m.kinds = append(m.kinds, sameKind{objects: objects[i : i+1 : i+1]})
		case objects[i-len(same.objects)] == same.objects[0] && objects[i-1].Kind == o.Kind:
			same.objects = objects[i-len(same.objects) : i+1 : i+1]
		default: // the kind is in two namespaces
			same.objects = append(same.objects, o)
		}
		for j := range o.Refs {
			m.references = append(m.references, reference{&o.Refs[j], o})
		}
		m.partial = m.partial || o.Partial()
	}
	slices.SortFunc(m.references, func(a, b reference) int { return a.to.Compare(*b.to) })
	return m
}

// ofKind is nil where there is none.
func (m *members) ofKind(kind *schema.Kind) *sameKind {
	for i := range m.kinds {
		if m.kinds[i].objects[0].Kind == kind {
			return &m.kinds[i]
		}
	}
	return nil
}

func (m *members) has(key Key) bool {
	same := m.ofKind(key.Kind)
	return same != nil && holdsKey(same.objects, key)
}

func holdsKey(sorted []*Object, key Key) bool {
	_, found := slices.BinarySearchFunc(sorted, key, byKey)
	return found
}

// naming returns the references of members to a key.
func (m *members) naming(key Key) []reference {
	start, _ := slices.BinarySearchFunc(m.references, key, func(r reference, key Key) int { return r.to.Compare(key) })
	rest := m.references[start:]
	return rest[:sort.Search(len(rest), func(i int) bool { return *rest[i].to != key })]
}

func isFromTemplate(o *Object) bool { return o.FromTemplate }

// follow adds all that the objects lead to, short of Secrets and of what a shared object names. It returns them by key.
func (g *Graph) follow(objects []*Object) []*Object {
	objects = sortObjects(slices.Grow(objects, 12))
	queue := append(make([]*Object, 0, 24), objects...)
	for i := 0; i < len(queue); i++ {
		if shared(queue[i].Kind) {
			continue
		}
		for _, key := range queue[i].Refs {
			if position, found := slices.BinarySearchFunc(objects, key, byKey); !found && key.Kind != schema.Secret {
				if target := g.Get(key); target != nil {
					objects, queue = slices.Insert(objects, position, target), append(queue, target)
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
