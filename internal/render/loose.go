package render

import (
	"path/filepath"
	"slices"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// stray says what its surroundings make of a file that no kustomization among the input uses.
type stray int

const (
	// free is a file with no kustomization around it.
	free stray = iota
	// unlisted is a file in a folder from which kustomizations take others.
	unlisted
	// unapplied is a patch.
	unapplied
	// overlaid is a file beside an overlay of ytt's.
	overlaid
)

func (r *renderer) strayness(f source.File, used usage) stray {
	if f.Name == source.Stdin {
		return free
	}
	folder := filepath.Dir(f.Path)
	const nearby = 4 // A kustomization that is not among the files is looked for this many folders up.
	for i, above := 0, folder; i < nearby; i, above = i+1, filepath.Dir(above) {
		if k := r.kustomizationAt(above); k != nil && slices.ContainsFunc(k.patches, func(p *patch) bool { return p.file == f.Path }) {
			return unapplied
		}
	}
	switch {
	case filepath.Base(folder) == "patches" && r.kustomizationAt(filepath.Dir(folder)) != nil && r.kustomizationAt(folder) == nil:
		return unapplied
	case f.InFolder && used.folders[folder]:
		return unlisted
	case f.InFolder && used.overlaid[folder]:
		return overlaid
	}
	return free
}

// loose returns the root of a file that is applied as it is. For one that deploys nothing, it may be called from several goroutines at once.
func (r *renderer) loose(f source.File, stray stray) *Root {
	root := &Root{Path: f.Path, named: r.judged[f.Path]}
	root.use(f.Path)
	skip := func(reason Reason, message string) *Gap {
		root.Gaps = append(root.Gaps, Gap{Reason: reason, Message: report.Message{File: f.Name, Message: message}})
		return &root.Gaps[len(root.Gaps)-1]
	}
	var c source.Contents
	if c.Patch = stray == unapplied && f.Err == nil; !c.Patch {
		c = source.Classify(f, r.Variables)
	}
	for _, d := range c.Documents {
		o := asWritten(d, f.Path)
		o.Template = c.Template
		root.Objects = append(root.Objects, o)
	}
	if root.Unapplied = stray == unlisted; root.Unapplied && source.MayBeOurs(f.Text) && !slices.ContainsFunc(root.Objects, isWhole) && len(c.Errors) == 0 {
		root.Objects = nil
		skip(Unlisted, "skipped, as no kustomization lists it")
		return root
	}
	if c.Broken != nil && r.deploysOurs(f) {
		c.Errors, c.Broken = []report.Message{*c.Broken}, nil
	}
	for _, err := range c.Errors {
		root.fail(err)
	}
	if len(c.Errors) > 0 {
		root.Gaps[0].Clusters = slices.DeleteFunc(clustersIn(f.Text), func(name string) bool {
			return slices.ContainsFunc(root.Objects, func(o *Object) bool { return isCluster(o) && (name == "" || o.name() == name) })
		})
	}
	switch {
	case stray == overlaid && slices.ContainsFunc(root.Objects, isOurs):
		skip(Plugin, "ytt is not run, so what the overlays beside this file do to it is unknown").Alters = true
	case c.Language != "" && source.MayBeOurs(f.Text):
		skip(Unrendered, "skipped an unrendered "+c.Language+" template").Clusters = clustersIn(f.Text)
	case c.Language != "":
		skip(Foreign, "skipped an unrendered "+c.Language+" template")
	case c.Broken != nil:
		skip(Foreign, "skipped, as it holds no Cluster API object: "+c.Broken.Message).Line = c.Broken.Line
	case c.Patch:
		skip(Patch, "skipped a kustomize patch that no kustomization among the files applies")
	case c.Unrelated:
		skip(Unrelated, "skipped, as it holds no Kubernetes object")
	}
	return root
}

// strayTemplate returns the root of a file of a chart that is not among the files.
func strayTemplate(f source.File) *Root {
	root := &Root{Path: f.Path}
	root.gap(Unrendered, placeOf(f), "skipped an unrendered Helm template; name the folder of its chart").Clusters = clustersIn(f.Text)
	return root
}

func isCluster(o *Object) bool { return o.known() == schema.Cluster }

// isWhole tells a Cluster or a class from a patch of one.
func isWhole(o *Object) bool {
	spec := fieldpath.Map(o.Content, "spec")
	return isCluster(o) && (spec["infrastructureRef"] != nil || fieldpath.At(spec, "topology", "version") != nil) ||
		o.known() == schema.ClusterClass && spec["infrastructure"] != nil && spec["controlPlane"] != nil
}
