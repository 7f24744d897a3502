// Package check judges files. Load turns them into objects in a graph, and Judge runs the rules on those.
package check

import (
	"bytes"
	"context"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// Input says what to load.
type Input struct {
	// Files are judged. The objects of With are seen, unless Files has them too, and not judged.
	Files, With []source.File
	// Namespace is given to objects that have none. It defaults to "default".
	Namespace string
	Variables manifest.Options
	// CRDs, if set, take the place of the built-in schemas.
	CRDs *schema.CRDs

	live bool
}

// Entry is one copy of an object, in one file.
type Entry struct {
	// Document gives positions. Its Object is nil: Object below has taken it over.
	Document *manifest.Document
	Object   *graph.Object
	// Graph is what the object sees around it.
	Graph *graph.Graph

	path    string         // of the file, absolute
	written map[string]any // the object without defaults, for LoadLive
	old     *graph.Object  // what a cluster stores
}

// Set is the objects of a run.
type Set struct {
	// Entries are the objects of Input.Files whose kinds capz-guard knows, in order.
	Entries       []*Entry
	Errors, Notes []report.Message

	context []*Entry     // from Input.With
	objects int          // in Input.Files, of any kind
	stored  *graph.Graph // nil without a cluster

	overlays func() []overlay
}

// Load reads the files on every core. What cannot be read is in the set's Errors.
func Load(in Input) *Set {
	s := &Set{overlays: func() []overlay { return readOverlays(slices.Concat(in.With, in.Files), in.Variables) }}
	named := map[string]bool{}
	for _, f := range in.Files {
		named[f.Path] = true
	}
	with := slices.DeleteFunc(slices.Clone(in.With), func(f source.File) bool { return named[f.Path] })
	s.context, _ = s.read(with, in)
	s.Entries, s.objects = s.read(in.Files, in)

	judged := map[graph.Key]bool{}
	for _, e := range s.Entries {
		judged[e.Object.Key] = true
	}
	s.context = slices.DeleteFunc(s.context, func(e *Entry) bool { return judged[e.Object.Key] })
	if !slices.ContainsFunc(s.Entries, func(e *Entry) bool { return e.Object.Kind.ClusterAPI() }) {
		s.Notes = append(s.Notes, report.Message{Message: "found no Cluster API object to check"})
	}
	s.arrange()
	return s
}

func (s *Set) arrange() {
	base := graph.New()
	if s.stored != nil {
		base = s.stored.Overlay()
	}
	arrange(slices.Concat(s.Entries, s.context), base)
}

func (s *Set) read(files []source.File, in Input) (entries []*Entry, objects int) {
	var patches, unrelated []string
	for i, c := range source.Classify(files, in.Variables) {
		s.Errors, s.Notes = append(s.Errors, c.Errors...), append(s.Notes, c.Notes...)
		objects += c.Objects
		for _, d := range c.Documents {
			entries = append(entries, &Entry{Document: d, path: files[i].Path})
		}
		if c.Patch {
			patches = append(patches, files[i].Name)
		} else if c.Unrelated {
			unrelated = append(unrelated, files[i].Name)
		}
	}
	s.noteFiles("skipped kustomize patches in %s; check the output of kustomize build to judge what they produce", patches)
	s.noteFiles("skipped %s: no Kubernetes object there", unrelated)

	parallel(len(entries), func(i int) {
		d := entries[i].Document
		sealed := source.Unseal(d.Object)
		if in.live {
			entries[i].written = runtime.DeepCopyJSON(d.Object)
		}
		entries[i].Object = graph.NewObject(d.Object, graph.Options{
			Namespace: in.Namespace, Validate: true, CRDs: in.CRDs, FromFile: true, Template: in.Variables.Template || sealed,
		})
		d.Object = nil
	})
	if in.Variables.Lookup == nil && !in.Variables.Template {
		s.noteFiles("variables in %s were read as plain text; use --env, --var or --template", templated(entries))
	}
	return entries, objects
}

// templated lists the files that look like clusterctl templates: a Cluster or a CAPZ object holds a variable
// outside the scripts of a bootstrap configuration.
func templated(entries []*Entry) []string {
	var files []string
	for _, e := range entries {
		d, kind := e.Document, e.Object.Kind
		if strings.Contains(e.Object.Name, "${") ||
			len(d.Root) == 0 && (kind.Azure || kind == schema.Cluster) && bytes.Contains(d.Source.Text[d.Start:d.End], []byte(": ${")) {
			files = append(files, d.File)
		}
	}
	return slices.Compact(files)
}

// noteFiles adds one note for many files.
func (s *Set) noteFiles(format string, files []string) {
	const shown = 3
	if len(files) == 0 {
		return
	}
	list := strings.Join(files[:min(len(files), shown)], ", ")
	if len(files) > shown {
		list += fmt.Sprintf(" and %d more", len(files)-shown)
	}
	s.Notes = append(s.Notes, report.Message{Message: fmt.Sprintf(format, list)})
}

// parallel calls do with each number below n, on every core.
func parallel(n int, do func(i int)) {
	workqueue.ParallelizeUntil(context.Background(), goruntime.GOMAXPROCS(0), n, do)
}
