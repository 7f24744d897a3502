package graph

import (
	"maps"
	"slices"
	"sync"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// Derivation describes an index whose terms someone else works out from each object. A graph builds it when it is
// first asked, and after that looks only at the objects that have changed.
type Derivation[V comparable] struct {
	// Name is that of the index, which is built again when it is asked for with another Version.
	Name    string
	Version V
	Kinds   schema.KindSet
	// Entries may fail, and is then asked about the same object the next time.
	Entries func(*Object) ([]*Entry, error)
}

// Entry is something about an object, and the terms under which it is found.
type Entry struct {
	Object *Object
	Terms  []string
	Value  any
}

// derived is one such index, of the objects of one graph without its parents.
type derived struct {
	version any
	kinds   schema.KindSet
	stale   map[Key]bool // under the graph's lock

	mu       sync.Mutex
	byTerm   map[string][]*Entry // in the order of their objects' keys
	byObject map[Key][]*Entry
}

// Find returns the entries under any of the terms for which keep is true, up to about limit for each term.
func (d Derivation[V]) Find(g *Graph, terms []string, limit int, keep func(*Entry) bool) (found []*Entry, err error) {
	if g.parent != nil {
		found, err = d.Find(g.parent, terms, limit, func(e *Entry) bool { return g.Get(e.Object.Key) == e.Object && keep(e) })
		if err != nil {
			return nil, err
		}
	}
	index := g.derivedIndex(d.Name, d.Version, d.Kinds)
	index.mu.Lock()
	defer index.mu.Unlock()
	if err := g.refresh(index, d.Entries); err != nil {
		return nil, err
	}
	for _, term := range terms {
		enough := len(found) + limit
		for _, e := range index.byTerm[term] {
			if len(found) == enough {
				break
			}
			if keep(e) {
				found = append(found, e)
			}
		}
	}
	return found, nil
}

func (g *Graph) derivedIndex(name string, version any, kinds schema.KindSet) *derived {
	g.mu.Lock()
	defer g.mu.Unlock()
	if index := g.derived[name]; index != nil && index.version == version {
		return index
	}
	index := &derived{version: version, kinds: kinds, stale: map[Key]bool{}, byTerm: map[string][]*Entry{}, byObject: map[Key][]*Entry{}}
	for _, o := range g.objects {
		if o != nil && kinds.Has(o.Kind) {
			index.stale[o.Key] = true
		}
	}
	if g.derived == nil {
		g.derived = map[string]*derived{}
	}
	g.derived[name] = index
	return index
}

// outdate notes a change in each derived index. One that nobody asks any more is dropped, rather than left to grow.
func (g *Graph) outdate(key Key) {
	const slack = 1024
	for name, index := range g.derived {
		if index.kinds.Has(key.Kind) {
			index.stale[key] = true
		}
		if len(index.stale) > len(g.objects)+slack {
			delete(g.derived, name)
		}
	}
}

// refresh holds no lock of the graph while it derives.
func (g *Graph) refresh(index *derived, derive func(*Object) ([]*Entry, error)) error {
	g.mu.RLock()
	stale := slices.SortedFunc(maps.Keys(index.stale), Key.Compare)
	g.mu.RUnlock()
	for _, key := range stale {
		g.mu.RLock()
		o := g.objects[key.digest()]
		g.mu.RUnlock()
		var entries []*Entry
		if o != nil {
			var err error
			if entries, err = derive(o); err != nil {
				return err
			}
		}
		index.replace(key, entries)
		g.mu.Lock()
		if g.objects[key.digest()] == o {
			delete(index.stale, key)
		}
		g.mu.Unlock()
	}
	if len(stale) > 0 { // an emptied map keeps its size, and costs as much to go through
		g.mu.Lock()
		defer g.mu.Unlock()
		index.stale = maps.Collect(maps.All(index.stale))
	}
	return nil
}

func (index *derived) replace(key Key, entries []*Entry) {
	position := func(term string) int {
		i, _ := slices.BinarySearchFunc(index.byTerm[term], key, func(e *Entry, key Key) int { return e.Object.Compare(key) })
		return i
	}
	for _, e := range index.byObject[key] {
		for _, term := range e.Terms {
			i := position(term)
			if index.byTerm[term] = slices.Delete(index.byTerm[term], i, i+1); len(index.byTerm[term]) == 0 {
				delete(index.byTerm, term)
			}
		}
	}
	for _, e := range entries {
		for _, term := range e.Terms {
			index.byTerm[term] = slices.Insert(index.byTerm[term], position(term), e)
		}
	}
	if index.byObject[key] = entries; len(entries) == 0 {
		delete(index.byObject, key)
	}
}
