// Package render works out what would reach the API server from a repository. It builds kustomizations and charts with
// their own libraries, as Flux, Argo CD and Sveltos would, and knows where each field was written. It reads only the
// repository, fetches nothing and runs no program.
package render

import (
	"bytes"
	"context"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

// Input says what to render.
type Input struct {
	// Files are judged. What comes only of With is seen.
	Files, With []source.File
	// Values are given to each chart that no release names.
	Values    []source.File
	Variables manifest.Options
	// Namespace is that of such a chart's release.
	Namespace string
	// Other holds the roots of another state of the same input. Those that would come out alike are returned as they are,
	// and kustomize is not called again for what it has built there.
	Other []*Root
}

type renderer struct {
	Input
	repository *source.Repository
	// files are those of Files and With. judged and seen tell which, by path.
	files        []source.File
	judged, seen map[string]bool

	kustomizations map[string]*kustomization // by folder
	parsed         map[string]*resourceFile  // by path
	charts         map[string]*chartFolder   // by folder
	walks          map[string][]walked       // by folder
	units          []*unit
	holding        map[string][]*unit // by kind
	deployed       map[string]*Root   // by all that went into each
	rendered       []*Root            // the same, in order
	twins          map[[2]*Root]*Root // by a root of those, and another top
	earlierRuns    map[string][]*run  // those of Other, by their start
	commonestURLs  func() []string
}

// unit is a file or a kustomization that is applied as it is, unless something among the files deploys it.
type unit struct {
	// file is the path of that file, or of the kustomization's own.
	file  string
	texts [][]byte
	root  func() *Root
	stray stray
}

func (u *unit) mentions(words ...string) bool { return mentions(u.texts, words...) }

func mentions(texts [][]byte, words ...string) bool {
	return slices.ContainsFunc(texts, func(text []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	})
}

// Render returns the roots of the input: first the files and overlays that nothing deploys, in order, each followed
// by what it deploys, and then the charts that no release names.
func Render(in Input) []*Root {
	r := newRenderer(in)
	charts := r.findUnits()
	roots := r.applied(r.deployAll())
	roots = append(roots, r.unreleased(charts, roots)...)
	r.blameTypos(roots)
	for _, root := range roots {
		if root.origin == nil || root.origin.repository == r.repository {
			r.markJudged(root)
		}
	}
	return roots
}

func newRenderer(in Input) *renderer {
	r := &renderer{
		Input: in, repository: source.NewRepository(slices.Concat(in.Values, in.With, in.Files)),
		judged: map[string]bool{}, seen: map[string]bool{}, kustomizations: map[string]*kustomization{},
		parsed: map[string]*resourceFile{}, charts: map[string]*chartFolder{}, deployed: map[string]*Root{}, walks: map[string][]walked{},
		holding: map[string][]*unit{}, twins: map[[2]*Root]*Root{}, earlierRuns: runsOf(in.Other),
	}
	r.commonestURLs = sync.OnceValue(r.countURLs)
	for _, f := range in.With {
		r.seen[f.Path] = true
	}
	for _, f := range in.Files {
		r.judged[f.Path] = true
	}
	r.files = slices.Concat(in.Files, slices.DeleteFunc(slices.Clone(in.With), func(f source.File) bool { return r.judged[f.Path] }))
	return r
}

// findUnits sorts the files into units, and returns the folders of the charts among them.
func (r *renderer) findUnits() (charts []string) {
	var rest []source.File
	for _, f := range r.files {
		if folder := r.chartOf(f); folder == "" {
			rest = append(rest, f)
		} else if f.Path == filepath.Join(folder, chartFile) {
			if charts = append(charts, folder); r.ofReleases(folder) != nil {
				r.units = append(r.units, r.ofReleases(folder))
			}
		} else if !r.isGiven(filepath.Join(folder, chartFile)) && source.MayBeOurs(f.Text) {
			r.units = append(r.units, &unit{file: f.Path, root: func() *Root { return strayTemplate(f) }})
		}
	}
	overlays, used := r.findOverlays(rest)
	for _, folder := range charts {
		for _, path := range r.chartAt(folder).read {
			used.files[path] = true
		}
	}
	for _, f := range r.Values {
		used.files[f.Path] = true
	}
	for _, f := range rest {
		if bytes.Contains(f.Text, []byte("#@overlay/match")) && source.MayBeOurs(f.Text) {
			used.overlaid[filepath.Dir(f.Path)] = true
		}
	}
	for _, f := range rest {
		if k := overlays[f.Path]; k != nil {
			r.units = append(r.units, &unit{f.Path, k.texts(), sync.OnceValue(func() *Root { return r.overlay(k) }), free})
		} else if !used.files[f.Path] || f.Err != nil && len(f.Data) == 0 && !f.InFolder {
			stray := r.strayness(f, used)
			r.units = append(r.units, &unit{f.Path, [][]byte{f.Text}, sync.OnceValue(func() *Root { return r.loose(f, stray) }), stray})
		}
	}
	return charts
}

func (r *renderer) isGiven(path string) bool { return r.judged[path] || r.seen[path] }

// applied returns the units that nothing deploys, each followed by all that it deploys. reach holds that for each
// unit that deploys something.
func (r *renderer) applied(reach map[*unit][]*Root) []*Root {
	users := map[string][]*unit{}
	takes := map[*unit]map[string]bool{}
	for u, roots := range reach {
		takes[u] = map[string]bool{}
		for _, root := range roots {
			for path := range root.uses {
				if !takes[u][path] {
					takes[u][path], users[path] = true, append(users[path], u)
				}
			}
		}
	}
	// A top is deployed by no unit but those that it deploys itself, as Flux's own folder is.
	taken, tops := map[string]bool{}, map[*unit]bool{}
	for u := range reach {
		if tops[u] = !slices.ContainsFunc(users[u.file], func(user *unit) bool { return !takes[u][user.file] }); tops[u] {
			for path := range takes[u] {
				taken[path] = true
			}
		}
	}
	reusable := r.reusable()
	left := slices.DeleteFunc(slices.Clone(r.units), func(u *unit) bool { return taken[u.file] })
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(left), func(i int) {
		if !source.IsKustomization(left[i].file) && filepath.Base(left[i].file) != chartFile {
			r.rootOf(left[i], reusable) // Only a plain file is read without the renderer's caches.
		}
	})

	var roots []*Root
	listed := map[*Root]bool{}
	for _, u := range r.units {
		if !taken[u.file] {
			roots = append(roots, r.rootOf(u, reusable))
		}
		for _, root := range reach[u] {
			if (tops[u] || !taken[u.file]) && !listed[root] {
				listed[root], roots = true, append(roots, root)
			}
		}
	}
	return roots
}

// markJudged judges all of a root that the user asked for. Of any other, it judges what comes of the user's files.
func (r *renderer) markJudged(root *Root) {
	var excluded []string
	for _, o := range root.Objects {
		o.Judged = r.judged[o.file] || root.named && (!r.seen[o.file] || r.owns(root)) ||
			slices.ContainsFunc(o.patches, func(p *patch) bool { return r.judged[p.file] })
		if o.Judged && r.repository.Excluded(o.file) {
			if o.Judged = false; isCluster(o) {
				excluded = append(excluded, o.name())
			}
		}
	}
	if len(excluded) > 0 {
		root.gap(Excluded, Place{}, "%s takes a cluster from a file that is excluded", root.Name).Clusters = excluded
	}
}

// owns reports whether the kustomization or chart that a root renders is among the files to judge.
func (r *renderer) owns(root *Root) bool {
	k := r.kustomizations[root.Path]
	return k != nil && r.judged[k.file.Path] || r.judged[filepath.Join(root.Path, chartFile)]
}

// libraries guards what kustomize and Helm keep in globals: kustomize's schema, and where both write their warnings.
var libraries sync.Mutex

// quietly calls into kustomize or Helm. Their warnings name no file, and may quote values, so they are dropped.
func quietly(call func()) {
	libraries.Lock()
	defer libraries.Unlock()
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	call()
}

// withoutStderr is for the warnings that kustomize writes straight to standard error.
func withoutStderr(call func()) {
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = nil // Writing to it fails, and does nothing else.
	call()
}
