// Package check judges files. Load renders them into objects in graphs, and Judge runs the rules on those.
package check

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/render"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// Input says what to load.
type Input struct {
	// Files are judged. The objects of With are seen, unless Files has them too, and not judged.
	Files, With []source.File
	// Values are given to each chart that no release names.
	Values []source.File
	// Namespace is given to objects that have none. It defaults to "default".
	Namespace string
	Variables manifest.Options
	// CRDs, if set, take the place of the built-in schemas.
	CRDs *schema.CRDs
	// Other, if set, is another state of the same input. What is alike in both is not read again.
	Other *Set

	live bool
}

// Root is what is applied in one go: an overlay, a release, or a file as it is.
type Root struct {
	*render.Root
	// Entries are its objects of the kinds that capz-guard knows, those that are only seen too.
	Entries []*Entry
	// Graph holds those, and what they lack from the other roots. It is nil for a root without entries.
	Graph *graph.Graph

	// scope is the absolute path by which it is near to others.
	scope string
	// read holds all its entries, and judged counts its objects to judge.
	read   []*Entry
	judged int
}

// Entry is one copy of an object, in one root.
type Entry struct {
	Root *Root
	// Origin knows the place of each field.
	Origin *render.Object
	// Document is where the object is first written. For a file that is applied as it is, its Object is nil:
	// Object below has taken it over.
	Document *manifest.Document
	Object   *graph.Object
	// Graph is what the object sees around it.
	Graph *graph.Graph
	// Stored is the version of it that a cluster holds, after LoadLive.
	Stored *graph.Object

	written map[string]any // the object without defaults, for LoadLive
}

// Set is one state of the files: all that they would apply, and what could not be rendered. Loading it runs no rule.
type Set struct {
	Roots []*Root
	// Entries are the objects to judge, in the order of their roots.
	Entries       []*Entry
	Errors, Notes []report.Message
	// Files are those that were given to judge.
	Files []source.File
	// Stored holds the objects of a cluster, after LoadLive.
	Stored *graph.Graph

	context []*Entry // seen, and not judged
	objects int      // to judge, of any kind
	// fillErrors are those of the rules that Fill ran.
	fillErrors []report.Message
}

// Load renders the files. What cannot be read is in the set's Errors, and with all else that is left out in the Gaps of its roots.
func Load(in Input) *Set {
	s := &Set{Files: in.Files}
	var all []*Entry
	others := map[*render.Root]*Root{}
	for _, root := range cmp.Or(in.Other, &Set{}).Roots {
		others[root.Root] = root
	}
	rendered := render.Render(render.Input{
		Files: in.Files, With: in.With, Values: in.Values, Variables: in.Variables, Namespace: in.Namespace, Other: slices.Collect(maps.Keys(others)),
	})
	for i, from := range rendered {
		root := &Root{Root: from, scope: from.Path}
		if from.Name != "" {
			root.scope = filepath.Join(from.Path, fmt.Sprintf("\x00%09d", i)) // No file has such a name.
		}
		if other := others[from]; other != nil {
			root.copyEntries(other)
		} else {
			root.admit()
			root.hideSecrets()
		}
		root.read, s.objects = slices.Clone(root.Entries), s.objects+root.judged
		s.Roots, s.Errors, all = append(s.Roots, root), append(s.Errors, root.Errors...), append(all, root.Entries...)
		s.Notes = append(s.Notes, root.Notes...)
	}
	parallel(len(all), func(i int) {
		if all[i].Object == nil {
			all[i].read(in)
		}
	})

	judged := map[graph.Key]bool{}
	for _, e := range all {
		if e.Origin.Judged {
			s.Entries, judged[e.Object.Key] = append(s.Entries, e), judged[e.Object.Key] || !e.Root.Unapplied
		}
	}
	// A judged copy replaces one that is only seen, unless that is applied together with something to judge.
	for _, root := range s.Roots {
		if !slices.ContainsFunc(root.Entries, func(e *Entry) bool { return e.Origin.Judged }) {
			root.Entries = slices.DeleteFunc(root.Entries, func(e *Entry) bool { return judged[e.Object.Key] })
		}
		s.context = append(s.context, slices.DeleteFunc(slices.Clone(root.Entries), func(e *Entry) bool { return e.Origin.Judged })...)
	}
	s.Errors, s.Notes = distinct(s.Errors), distinct(s.Notes)
	s.noteGaps()
	if in.Variables.Lookup == nil && !in.Variables.Template {
		s.noteFiles("variables in %s were read as plain text; use --env, --var or --template", templated(s.Entries))
	}
	if !slices.ContainsFunc(s.Entries, func(e *Entry) bool { return e.Object.Kind.ClusterAPI() }) {
		s.Notes = append(s.Notes, report.Message{Message: "found no Cluster API object to check"})
	}
	s.Arrange()
	return s
}

func (r *Root) copyEntries(other *Root) {
	r.judged = other.judged
	for _, e := range other.read {
		r.Entries = append(r.Entries, &Entry{Root: r, Origin: e.Origin, Document: e.Document, Object: e.Object})
	}
}

// admit makes an entry of each object of a root that can go into a graph.
func (r *Root) admit() {
	for _, o := range r.Objects {
		if o.Judged {
			r.judged++
		}
		switch kind, path, fault := source.Vet(o.Content); {
		case kind != nil:
			r.Entries = append(r.Entries, &Entry{Root: r, Origin: o, Document: o.Document})
		case source.SealedWhole(o.Content):
			r.Gaps = append(r.Gaps, render.Gap{Reason: render.Sealed, Message: report.Message{
				File: o.Document.File, Message: "skipped an object that SOPS has encrypted whole, its kind included",
			}})
		case fault != "":
			gap := render.Gap{Reason: render.Failed, Message: o.Place(path).Message(fault)}
			if o.Content["kind"] == schema.Cluster.Name {
				gap.Clusters = []string{fieldpath.Text(o.Content, "metadata", "name")}
			}
			if r.Draft && path[0] != "kind" { // The name is one of the values that it lacks.
				gap.Reason = render.Unrendered
			} else {
				r.Errors = append(r.Errors, gap.Message)
			}
			r.Gaps = append(r.Gaps, gap)
		}
	}
}

func (e *Entry) read(in Input) {
	content := e.Origin.Content
	if e.Root.Name == "" {
		e.Origin.Content, e.Document.Object = nil, nil
	} else {
		content = runtime.DeepCopyJSON(content) // Other roots may share it, and places are found by it.
	}
	sealed := source.Unseal(content)
	if in.live {
		e.written = runtime.DeepCopyJSON(content)
	}
	e.Object = graph.NewObject(content, graph.Options{
		Namespace: cmp.Or(e.Origin.Namespace, in.Namespace), Validate: true, CRDs: in.CRDs, FromFile: true, Template: e.Origin.Template || sealed,
	})
}

// Arrange gives each root and entry its graph. Call it again after a change to an entry's Object or a root's Unapplied.
func (s *Set) Arrange() {
	base := graph.New()
	if s.Stored != nil {
		base = s.Stored.Overlay()
	}
	arrange(s.Roots, base)
}

// templated lists the files that look like clusterctl templates: a Cluster or a CAPZ object holds a variable
// outside the scripts of a bootstrap configuration.
func templated(entries []*Entry) []string {
	var files []string
	for _, e := range entries {
		d, kind := e.Document, e.Object.Kind
		if e.Root.Name != "" || e.Origin.Template {
			continue
		}
		if strings.Contains(e.Object.Name, "${") ||
			len(d.Root) == 0 && (kind.Azure || kind == schema.Cluster) && bytes.Contains(d.Source.Text[d.Start:d.End], []byte(": ${")) {
			files = append(files, d.File)
		}
	}
	return slices.Compact(files)
}

// parallel calls do with each number below n, on every core.
func parallel(n int, do func(i int)) {
	workqueue.ParallelizeUntil(context.Background(), goruntime.GOMAXPROCS(0), n, do)
}
