package check

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// A repository may hold several versions of one object: in two overlays, say, or in two flavours of
// a cluster. Each folder and file therefore has a scope, an overlay of the scope of the folder above,
// that shows the nearest copy of each object.
//
// A Cluster is contested when it is in several files, and those disagree about any object. A scope
// then picks one copy of it, and hides the objects that belong with the other copies.
type scopes struct {
	copies    map[graph.Key][]*Entry // each list here has the preferred entry first
	files     map[string][]*Entry
	under     map[string][]*Entry // by folder or file, the entries that not every scope shares
	belongsTo map[*Entry]*clusterCopy
	members   map[clusterCopy][]*Entry
	built     map[string]*folderScope
	base      *folderScope
}

// clusterCopy ties an entry to the copies of a contested Cluster at or under a path.
type clusterCopy struct {
	cluster graph.Key
	path    string
}

type folderScope struct {
	parent *folderScope
	graph  *graph.Graph
	picks  map[graph.Key]*Entry
}

// arrange gives each entry its Graph, on top of base.
func arrange(entries []*Entry, base *graph.Graph) {
	v := scopes{
		copies: map[graph.Key][]*Entry{}, files: map[string][]*Entry{}, under: map[string][]*Entry{},
		belongsTo: map[*Entry]*clusterCopy{}, members: map[clusterCopy][]*Entry{}, built: map[string]*folderScope{}, base: &folderScope{graph: base},
	}
	// Shallow files are preferred, and within a file the last copy, which is what kubectl would leave.
	entries = slices.Clone(entries)
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b *Entry) int {
		const separator = string(filepath.Separator)
		return cmp.Or(strings.Count(a.path, separator)-strings.Count(b.path, separator), strings.Compare(a.path, b.path))
	})
	for _, e := range entries {
		v.copies[e.Object.Key] = append(v.copies[e.Object.Key], e)
		v.files[e.path] = append(v.files[e.path], e)
	}
	differs := map[graph.Key]bool{}
	for key, copies := range v.copies {
		if slices.ContainsFunc(copies[1:], func(e *Entry) bool { return !e.Object.Equal(copies[0].Object) }) {
			differs[key] = true
		}
	}
	v.findClusterCopies(differs)

	for _, e := range entries {
		if !differs[e.Object.Key] && v.belongsTo[e] == nil {
			base.Put(e.Object)
			continue
		}
		for _, path := range ancestors(e.path) {
			v.under[path] = append(v.under[path], e)
		}
	}
	for _, e := range entries {
		if e.Graph = v.at(e.path).graph; e.Graph.Get(e.Object.Key) != e.Object {
			e.Graph = e.Graph.Overlay(e.Object)
		}
	}
}

// ancestors lists a path and the folders above it.
func ancestors(path string) []string {
	paths := []string{path}
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		paths = append(paths, parent)
	}
	return paths
}

func within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return found && (rest == "" || rest[0] == filepath.Separator)
}

// findClusterCopies ties an object that names a contested Cluster to the nearest copies of that, and one that
// names no cluster to the Cluster of its file, if that has just one.
func (v *scopes) findClusterCopies(differs map[graph.Key]bool) {
	disputed := map[string]bool{}
	for key := range differs {
		for _, e := range v.copies[key] {
			disputed[e.path] = true
		}
	}
	holds := map[clusterCopy]bool{} // each path at or under which a contested Cluster has a copy
	for key, copies := range v.copies {
		if key.Kind == schema.Cluster && copies[0].path != copies[len(copies)-1].path &&
			slices.ContainsFunc(copies, func(e *Entry) bool { return disputed[e.path] }) {
			for _, e := range copies {
				for _, path := range ancestors(e.path) {
					holds[clusterCopy{key, path}] = true
				}
			}
		}
	}
	if len(holds) == 0 {
		return
	}

	empty := graph.New() // In it, an object belongs only to a cluster that it names itself.
	for file, entries := range v.files {
		var ofFile []graph.Key
		for _, e := range entries {
			if e.Object.Kind == schema.Cluster {
				ofFile = append(ofFile, e.Object.Key)
			}
		}
		paths := ancestors(file)
		for _, e := range entries {
			clusters := empty.Clusters(e.Object, 1)
			if clusters == nil {
				clusters = ofFile
			}
			if len(clusters) != 1 {
				continue
			}
			if i := slices.IndexFunc(paths, func(path string) bool { return holds[clusterCopy{clusters[0], path}] }); i >= 0 {
				h := clusterCopy{clusters[0], paths[i]}
				v.belongsTo[e], v.members[h] = &h, append(v.members[h], e)
			}
		}
	}
}

// pick returns the copy of a contested Cluster that the scope shows.
func (w *folderScope) pick(cluster graph.Key) *Entry {
	for ; w != nil; w = w.parent {
		if e := w.picks[cluster]; e != nil {
			return e
		}
	}
	return nil
}

func (v *scopes) visible(e *Entry, w *folderScope) bool {
	h := v.belongsTo[e]
	return h == nil || within(w.pick(h.cluster).path, h.path)
}

// at returns the scope of a folder or file.
func (v *scopes) at(path string) *folderScope {
	if w := v.built[path]; w != nil {
		return w
	}
	w := v.base
	if folder := filepath.Dir(path); folder != path {
		w = v.at(folder)
	}
	if len(v.under[path]) > 0 {
		w = v.build(path, w)
	}
	v.built[path] = w
	return w
}

func (v *scopes) build(path string, parent *folderScope) *folderScope {
	w := &folderScope{parent: parent, graph: parent.graph, picks: map[graph.Key]*Entry{}}
	for _, e := range slices.Backward(v.under[path]) {
		if e.Object.Kind == schema.Cluster {
			w.picks[e.Object.Key] = e
		}
	}
	shown := map[graph.Key]*Entry{}
	for _, e := range slices.Backward(v.under[path]) {
		if v.visible(e, w) {
			shown[e.Object.Key] = e
		}
	}
	// What came or went with a change of pick may lie outside this path.
	for cluster, picked := range w.picks {
		if old := parent.pick(cluster); old != nil && old != picked {
			for _, above := range slices.Concat(ancestors(old.path), ancestors(picked.path)) {
				for _, e := range v.members[clusterCopy{cluster, above}] {
					if _, done := shown[e.Object.Key]; !done {
						shown[e.Object.Key] = v.nearest(e.Object.Key, path, w)
					}
				}
			}
		}
	}

	maps.DeleteFunc(shown, func(key graph.Key, e *Entry) bool { return e != nil && e.Object == parent.graph.Get(key) })
	if len(shown) > 0 {
		w.graph = parent.graph.Overlay()
	}
	for key, e := range shown {
		if e == nil {
			w.graph.Delete(key)
		} else {
			w.graph.Put(e.Object)
		}
	}
	return w
}

// nearest returns the visible copy of an object that shares the deepest folder with a path, or nil.
func (v *scopes) nearest(key graph.Key, path string, w *folderScope) *Entry {
	for _, folder := range ancestors(path) {
		for _, e := range v.copies[key] {
			if within(e.path, folder) && v.visible(e, w) {
				return e
			}
		}
	}
	return nil
}
