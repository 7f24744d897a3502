package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// batchSize is about the number of objects that kustomize gets at once. Its time grows with their square, so a fleet
// is built in batches where that gives the same objects.
const batchSize = 64

// batch holds the files to serve in place of others, by path, so that kustomize sees a part of the objects.
type batch map[string][]byte

// divisible reports whether the kustomization does the same to each object, whatever others there are.
func (k *kustomization) divisible() bool {
	s := k.spec
	s.Resources, s.Namespace, s.NamePrefix, s.NameSuffix = nil, "", "", ""
	s.Labels, s.CommonLabels, s.CommonAnnotations, s.Images = nil, nil, nil, nil
	if !slices.ContainsFunc(s.Patches, func(p types.Patch) bool { return p.Target == nil }) {
		s.Patches = nil
	}
	return asJSON(s) == asJSON(types.Kustomization{TypeMeta: s.TypeMeta}) && len(k.rendered) == 0
}

// tiesObjects reports whether the kustomization has one object refer to another, even from outside it.
func (k *kustomization) tiesObjects() bool {
	return len(k.spec.Configurations)+len(k.spec.Crds)+len(k.spec.Vars) > 0
}

func (b *build) size(k *kustomization) int {
	size, known := b.sizes[k]
	if !known {
		for _, f := range k.resources {
			size += len(b.renderer.resourceFile(f).objects)
		}
		for _, part := range k.parts {
			size += b.size(part)
		}
		b.sizes[k] = size
	}
	return size
}

// batches divides the objects of a kustomization.
func (b *build) batches(k *kustomization) (all []batch) {
	if b.size(k) <= 2*batchSize || !k.divisible() {
		return []batch{{}}
	}
	add := func(below batch, entries ...string) {
		spec := b.specs[k]
		spec.Resources = entries
		own := maps.Clone(below)
		own[filepath.Join(k.folder, konfig.DefaultKustomizationFileName())], _ = json.Marshal(spec) // It was decoded from JSON.
		all = append(all, own)
	}
	var small []string
	held := 0
	flush := func() {
		if len(small) > 0 {
			add(batch{}, small...)
		}
		small, held = nil, 0
	}
	for _, entry := range k.spec.Resources {
		size, divided := b.divide(filepath.Join(k.folder, entry))
		if len(divided) > 1 || held+size > batchSize {
			flush()
		}
		if len(divided) <= 1 {
			small, held = append(small, entry), held+size
			continue
		}
		for _, below := range divided {
			add(below, entry)
		}
	}
	flush()
	return all
}

// divide returns the number of objects in a folder or file, and their batches.
func (b *build) divide(path string) (int, []batch) {
	if k := b.renderer.kustomizationAt(path); k != nil {
		return b.size(k), b.batches(k)
	}
	path = b.renderer.repository.Real(path)
	objects := b.renderer.parsed[path].objects
	if len(objects) <= 2*batchSize || len(b.renderer.parsed[path].errs) > 0 {
		return len(objects), nil
	}
	var all []batch
	var text []byte
	held := 0
	for i, o := range objects {
		held++
		if d := o.Document; i+1 == len(objects) || objects[i+1].Document.Start != d.Start { // The items of a List stay together.
			if text = slices.Concat(text, []byte("\n---\n"), d.Source.Text[d.Start:d.End]); held >= batchSize || i+1 == len(objects) {
				all, text, held = append(all, batch{path: text}), nil, 0
			}
		}
	}
	return len(objects), all
}

// inBatches builds all the objects, and refuses two with one name as kustomize does.
func (b *build) inBatches() (results []map[string]any, err error) {
	batches := []batch{{}}
	if !slices.ContainsFunc(b.parts, (*kustomization).tiesObjects) {
		batches = b.batches(b.parts[len(b.parts)-1])
	}
	seen := map[string]bool{}
	for _, b.batch = range batches {
		built, err := b.kustomize()
		if err != nil {
			return nil, err
		}
		for _, content := range built {
			title := (&Object{Content: content}).title()
			id := fieldpath.Text(content, "apiVersion") + " " + title
			if seen[id] {
				return nil, fmt.Errorf("may not add %s twice", title)
			}
			seen[id] = true
		}
		results = append(results, built...)
	}
	return results, nil
}
