package check

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// A repository may hold several versions of one object: in two overlays, say, or in two flavours of
// a cluster. Each folder and root therefore has a scope, an overlay of the scope of the folder above,
// that shows its own copy of each object, or else the nearest. Below, a file is any root.
//
// A Cluster is contested when it is in several files, and those are rendered or disagree about any object. A scope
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

// arrange gives each root and entry its Graph, on top of base.
func arrange(roots []*Root, base *graph.Graph) {
	var entries []*Entry
	for _, root := range roots {
		if !root.Unapplied {
			entries = append(entries, root.Entries...)
		}
	}
	v := scopes{
		copies: map[graph.Key][]*Entry{}, files: map[string][]*Entry{}, under: map[string][]*Entry{},
		belongsTo: map[*Entry]*clusterCopy{}, members: map[clusterCopy][]*Entry{}, built: map[string]*folderScope{}, base: &folderScope{graph: base},
	}
	// Shallow files are preferred, and within a file the last copy, which is what kubectl would leave.
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b *Entry) int {
		const separator = string(filepath.Separator)
		return cmp.Or(strings.Count(a.Root.scope, separator)-strings.Count(b.Root.scope, separator), strings.Compare(a.Root.scope, b.Root.scope))
	})
	for _, e := range entries {
		v.copies[e.Object.Key] = append(v.copies[e.Object.Key], e)
		v.files[e.Root.scope] = append(v.files[e.Root.scope], e)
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
		for _, path := range ancestors(e.Root.scope) {
			v.under[path] = append(v.under[path], e)
		}
	}
	flavours := flavourObjects(roots)
	for _, root := range roots {
		if len(root.Entries) == 0 {
			continue
		}
		if root.Graph = v.at(root.scope).graph; root.Unapplied || flavours[root.Entries[0].Object] != nil {
			root.Graph = apart(root, flavours)
		}
		for _, e := range root.Entries {
			if e.Graph = root.Graph; e.Graph.Get(e.Object.Key) != e.Object {
				e.Graph = e.Graph.Overlay(e.Object)
			}
		}
	}
}

// flavourObjects returns the root of each object of a template that has a Cluster or a class, and so is filled in by itself.
func flavourObjects(roots []*Root) map[*graph.Object]*Root {
	flavours := map[*graph.Object]*Root{}
	for _, root := range roots {
		if slices.ContainsFunc(root.Entries, func(e *Entry) bool {
			return e.Origin.Template && (e.Object.Kind == schema.Cluster || e.Object.Kind == schema.ClusterClass)
		}) {
			for _, e := range root.Entries {
				flavours[e.Object] = root
			}
		}
	}
	return flavours
}

// apart returns the graph of a root without what only seems to belong with it. One flavour's ${NAME} need not be
// another's, and what is not applied has nothing to do with a namesake that is.
func apart(root *Root, flavours map[*graph.Object]*Root) *graph.Graph {
	empty := graph.New() // In it, an object belongs only to a cluster that it names itself.
	g := root.Graph.Without(func(o *graph.Object) bool {
		if other := flavours[o]; other != nil && other != root && (strings.Contains(o.Name, "${") || len(empty.Clusters(o, 1)) > 0) {
			return true
		}
		return root.Unapplied && len(empty.Clusters(o, 1)) > 0
	})
	for _, e := range root.Entries {
		g.Put(e.Object)
	}
	return g
}

// ancestors lists a path and the folders above it.
func ancestors(path string) []string {
	paths := []string{path}
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		paths = append(paths, parent)
	}
	return paths
}

// findClusterCopies ties an object that names a contested Cluster to the nearest copies of that, and one that
// names no cluster to the Cluster of its file, if that has just one.
func (v *scopes) findClusterCopies(differs map[graph.Key]bool) {
	disputed := map[string]bool{}
	for key := range differs {
		for _, e := range v.copies[key] {
			disputed[e.Root.scope] = true
		}
	}
	holds := map[clusterCopy]bool{} // each path at or under which a contested Cluster has a copy
	for key, copies := range v.copies {
		if key.Kind == schema.Cluster && copies[0].Root.scope != copies[len(copies)-1].Root.scope &&
			slices.ContainsFunc(copies, func(e *Entry) bool { return disputed[e.Root.scope] || e.Root.Name != "" }) {
			for _, e := range copies {
				for _, path := range ancestors(e.Root.scope) {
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
	return h == nil || source.Within(w.pick(h.cluster).Root.scope, h.path)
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
			for _, above := range slices.Concat(ancestors(old.Root.scope), ancestors(picked.Root.scope)) {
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
			if source.Within(e.Root.scope, folder) && v.visible(e, w) {
				return e
			}
		}
	}
	return nil
}
