// Package graph indexes objects by their references, clusters and add-on selectors, so that finding
// what surrounds an object costs the same in a fleet of any size. Files and informers feed it alike.
package graph

import (
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// relation names an index.
type relation int8

const (
	refersTo      relation = iota // objects, by the key that they name
	memberOf                      // objects, by the cluster that they claim
	embeds                        // ASO objects, by an embedded resource
	selectsLabel                  // add-ons, by one label of their selector
	selectsKey                    // add-ons, by each label key of their selector
	selectsAny                    // add-ons whose selector no label stands for
	selectsByName                 // add-ons, by a cluster that they name
	addonIn                       // add-ons, by namespace
	hasLabel                      // Clusters, by each label
	kindIn                        // judged objects, by kind and namespace
)

// indexKey is an entry of an index. An empty namespace stands for all of them.
type indexKey struct {
	relation relation
	key      Key
}

func keyOf(r relation, namespace, name string) indexKey {
	return indexKey{r, Key{Namespace: namespace, Name: name}}
}

func allOf(kind *schema.Kind, namespace string) indexKey {
	return indexKey{kindIn, Key{Kind: kind, Namespace: namespace}}
}

// digest stands for a key in a map. It holds no pointer for the garbage collector to follow, is worked out once for all
// overlays, and takes a sixth of the room. The seed is random, so two of a million keys share one in one of 10^7 processes.
type digest uint64

var seed = maphash.MakeSeed()

func (k Key) digest() digest { return digest(maphash.Comparable(seed, k)) }

func (t indexKey) digest() digest { return t.key.digest() + digest(t.relation) }

// Graph is a set of objects. It is safe for concurrent use.
type Graph struct {
	parent *Graph
	hide   func(*Object) bool

	mu      sync.RWMutex
	objects map[digest]*Object // in an overlay, nil marks a deletion
	index   map[digest][]*Object
	derived map[string]*derived
	// changes counts the writes, and members remembers the last few clusters that were gathered.
	changes atomic.Uint64
	members [4]atomic.Pointer[members]
	next    atomic.Uint32
}

// New returns an empty graph.
func New() *Graph {
	return &Graph{objects: map[digest]*Object{}, index: map[digest][]*Object{}}
}

// Overlay returns a graph that shows g with the objects put in, and takes changes without passing them on.
func (g *Graph) Overlay(objects ...*Object) *Graph {
	overlay := New()
	overlay.parent = g
	for _, o := range objects {
		overlay.Put(o)
	}
	return overlay
}

// Without returns an overlay of g that lacks the objects for which hide is true.
func (g *Graph) Without(hide func(*Object) bool) *Graph {
	overlay := g.Overlay()
	overlay.hide = hide
	return overlay
}

// Put adds an object, and returns the one that it replaced, if any.
func (g *Graph) Put(o *Object) *Object {
	g.mu.Lock()
	defer g.mu.Unlock()
	old := g.unindex(o.Key)
	g.objects[o.id] = o
	o.indexKeys(func(t indexKey) { g.insert(t, o) })
	for _, choices := range o.anchors() {
		// The rarest label of a selector stands for it, so that a fleet's add-ons do not pile up under a common one.
		rarest := slices.MinFunc(choices, func(a, b []indexKey) int { return len(g.index[a[0].digest()]) - len(g.index[b[0].digest()]) })
		for _, t := range rarest {
			g.insert(t, o)
		}
	}
	return old
}

// Delete removes an object, and returns it if it was there.
func (g *Graph) Delete(key Key) *Object {
	g.mu.Lock()
	defer g.mu.Unlock()
	old := g.unindex(key)
	if g.parent == nil {
		delete(g.objects, key.digest())
	} else {
		g.objects[key.digest()] = nil
	}
	return old
}

func byKey(o *Object, key Key) int { return o.Compare(key) }

func (g *Graph) insert(entry indexKey, o *Object) {
	t := entry.digest()
	if i, found := slices.BinarySearchFunc(g.index[t], o.Key, byKey); !found {
		g.index[t] = slices.Insert(g.index[t], i, o)
	}
}

func (g *Graph) unindex(key Key) *Object {
	g.changes.Add(1)
	g.outdate(key)
	old := g.objects[key.digest()]
	if old == nil {
		return nil
	}
	remove := func(entry indexKey) {
		t := entry.digest()
		switch i, found := slices.BinarySearchFunc(g.index[t], key, byKey); {
		case found && len(g.index[t]) == 1:
			delete(g.index, t)
		case found:
			g.index[t] = slices.Delete(g.index[t], i, i+1)
		}
	}
	old.indexKeys(remove)
	for _, choices := range old.anchors() {
		for _, t := range slices.Concat(choices...) {
			remove(t)
		}
	}
	return old
}

// indexKeys calls visit with each index entry that always leads to the object.
func (o *Object) indexKeys(visit func(indexKey)) {
	for _, ref := range o.Refs {
		visit(indexKey{refersTo, ref})
	}
	if o.clusterName != "" {
		visit(keyOf(memberOf, o.Namespace, o.clusterName))
	} else if o.clusterLabel != "" {
		visit(keyOf(memberOf, o.Namespace, o.clusterLabel))
	}
	for _, name := range o.embedded {
		visit(keyOf(embeds, o.Namespace, name))
	}
	if o.Kind.Judged() {
		visit(allOf(o.Kind, o.Namespace))
	}
	if o.Kind == schema.Cluster {
		for key, value := range o.labels {
			visit(keyOf(hasLabel, o.Namespace, key+"="+value))
		}
	}
	o.addonKeys(visit)
}

// Get returns the object with that key, or nil.
func (g *Graph) Get(key Key) *Object { return g.get(key.digest()) }

func (g *Graph) get(key digest) *Object {
	g.mu.RLock()
	o, found := g.objects[key]
	g.mu.RUnlock()
	if found || g.parent == nil {
		return o
	}
	if o = g.parent.get(key); o != nil && g.hide != nil && g.hide(o) {
		return nil
	}
	return o
}

// Len returns the count of objects in a graph that is no overlay.
func (g *Graph) Len() int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return len(g.objects)
}

// NoLimit asks for every match.
const NoLimit = 1 << 30

// lookup returns about limit objects of an index entry, at most, in the order of their keys.
func (g *Graph) lookup(t indexKey, limit int) []*Object { return g.under(t.digest(), limit) }

func (g *Graph) under(t digest, limit int) []*Object {
	var inherited []*Object
	if g.parent != nil {
		inherited = g.parent.under(t, limit)
	}
	g.mu.RLock()
	defer g.mu.RUnlock()
	found := slices.DeleteFunc(inherited, g.shadows)
	own := g.index[t]
	merge := len(found) > 0 && len(own) > 0
	found = append(found, own[:min(len(own), limit)]...)
	if merge {
		sortObjects(found)
	}
	return found
}

// shadows reports whether an object of the parent is replaced, deleted or hidden here.
func (g *Graph) shadows(o *Object) bool {
	_, replaced := g.objects[o.id]
	return replaced || g.hide != nil && g.hide(o)
}

// Objects returns every object, in the order of their keys.
func (g *Graph) Objects() []*Object {
	var all []*Object
	if g.parent != nil {
		all = g.parent.Objects()
	}
	g.mu.RLock()
	defer g.mu.RUnlock()
	all = slices.AppendSeq(slices.DeleteFunc(all, g.shadows), maps.Values(g.objects))
	return sortObjects(slices.DeleteFunc(all, func(o *Object) bool { return o == nil }))
}

// sortObjects orders objects by key and drops repeats.
func sortObjects(objects []*Object) []*Object {
	slices.SortFunc(objects, func(a, b *Object) int { return a.Compare(b.Key) })
	return slices.Compact(objects)
}

// Referrers returns the objects that name the key, up to about limit of them.
func (g *Graph) Referrers(key Key, limit int) []*Object {
	return g.lookup(indexKey{refersTo, key}, limit)
}
