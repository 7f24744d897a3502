package check

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

// An overlay is what one kustomization builds on: by absolute path, each file with the patches that reach it.
// That is less than kustomize does, so it serves only to withdraw findings.
type overlay map[string][]patch

type patch struct {
	target source.Target
	// body is a JSON patch, or a merge patch, which is what a strategic one comes to for a custom resource.
	body []byte
}

type overlayReader struct {
	data           map[string][]byte               // by absolute path
	kustomizations map[string]source.Kustomization // by folder
	variables      manifest.Options
}

// readOverlays returns the overlays of the kustomizations that no other includes. It opens no further file.
func readOverlays(files []source.File, variables manifest.Options) []overlay {
	r := overlayReader{map[string][]byte{}, map[string]source.Kustomization{}, variables}
	included := map[string]bool{}
	for _, f := range files {
		path := f.Path
		if r.data[path] = f.Text; source.IsKustomization(path) {
			k := source.ParseKustomization(f.Text)
			r.kustomizations[filepath.Dir(path)] = k
			for _, part := range slices.Concat(k.Resources, k.Bases, k.Components) {
				included[filepath.Join(filepath.Dir(path), part)] = true
			}
		}
	}
	var overlays []overlay
	for _, folder := range slices.Sorted(maps.Keys(r.kustomizations)) {
		if !included[folder] {
			overlays = append(overlays, r.build(folder, []overlay{{}}, nil)...)
		}
	}
	return overlays
}

// build adds a kustomization to the overlays, which a component finds filled already. A base that is
// included a second time starts a further overlay.
func (r overlayReader) build(folder string, built []overlay, above []string) []overlay {
	k, found := r.kustomizations[folder]
	if !found || slices.Contains(above, folder) {
		return built
	}
	above = append(slices.Clip(above), folder)
	for _, resource := range slices.Concat(k.Resources, k.Bases) {
		path := filepath.Join(folder, resource)
		if _, isFile := r.data[path]; isFile {
			built[0][path] = nil
			continue
		}
		for _, part := range r.build(path, []overlay{{}}, above) {
			if built[0].overlaps(part) {
				built = append(built, part)
			} else {
				maps.Copy(built[0], part)
			}
		}
	}
	for _, component := range k.Components {
		built = r.build(filepath.Join(folder, component), built, above)
	}
	patches := r.patches(folder, k)
	for _, o := range built {
		for path := range o {
			o[path] = append(o[path], patches...)
		}
	}
	return built
}

func (o overlay) overlaps(other overlay) bool {
	for path := range other {
		if _, found := o[path]; found {
			return true
		}
	}
	return false
}

func (r overlayReader) patches(folder string, k source.Kustomization) []patch {
	var patches []patch
	for _, entry := range slices.Concat(k.PatchesStrategicMerge, k.Patches, k.PatchesJSON6902) {
		text, isFile := r.data[filepath.Join(folder, entry.Path)]
		if !isFile {
			text = []byte(entry.Patch)
		}
		documents, _ := manifest.Parse("", text, r.variables) // Kustomize reports a broken patch.
		if body, err := yaml.YAMLToJSON(text); len(documents) == 0 && entry.Target != nil && err == nil {
			patches = append(patches, patch{*entry.Target, body})
		}
		for _, d := range documents {
			metadata, _ := d.Object["metadata"].(map[string]any)
			kind, _ := d.Object["kind"].(string)
			name, _ := metadata["name"].(string)
			p := patch{target: source.Target{Kind: regexp.QuoteMeta(kind), Name: regexp.QuoteMeta(name)}}
			if entry.Target != nil {
				p.target = *entry.Target
			}
			delete(d.Object, "apiVersion")
			delete(d.Object, "kind")
			delete(metadata, "name")
			delete(metadata, "namespace")
			p.body, _ = json.Marshal(d.Object) // It was decoded from JSON or YAML.
			patches = append(patches, p)
		}
	}
	for _, labels := range append(k.Labels, source.LabelSet{Pairs: k.CommonLabels}) {
		if len(labels.Pairs) > 0 {
			body, _ := json.Marshal(map[string]any{"metadata": map[string]any{"labels": labels.Pairs}}) // It is all text.
			patches = append(patches, patch{body: body})
		}
	}
	return patches
}

func selects(t source.Target, o *graph.Object) bool {
	matches := func(pattern, text string) bool {
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", text) // A broken pattern selects nothing.
		return pattern == "" || matched
	}
	return t.LabelSelector+t.AnnotationSelector == "" && matches(t.Kind, o.Kind.Name) && matches(t.Name, o.Name)
}

// patched returns the object after the patches, or nil where none applies or one fails.
func patched(o *graph.Object, patches []patch) *graph.Object {
	patches = slices.DeleteFunc(slices.Clone(patches), func(p patch) bool { return !selects(p.target, o) })
	if len(patches) == 0 {
		return nil
	}
	data, err := json.Marshal(o.Unmasked())
	for _, p := range patches {
		if err != nil {
			return nil
		}
		if operations, notList := jsonpatch.DecodePatch(p.body); notList == nil {
			data, err = operations.Apply(data)
		} else {
			data, err = jsonpatch.MergePatch(data, p.body)
		}
	}
	var content map[string]any
	if err != nil || utiljson.Unmarshal(data, &content) != nil {
		return nil
	}
	if result := graph.NewObject(content, o.Options); result != nil && result.Key == o.Key {
		return result
	}
	return nil
}

// withdrawMended removes each finding that is gone in every overlay that builds on its file, and returns those files.
func (s *Set) withdrawMended(ctx context.Context, e *engine.Engine, stage engine.Stage, results []engine.Result) (files []string) {
	if !slices.ContainsFunc(results, func(r engine.Result) bool { return len(r.Findings) > 0 }) {
		return nil
	}
	overlays := s.overlays()
	changes := make([][]*graph.Object, len(overlays))
	parallel(len(overlays), func(i int) {
		for _, entry := range s.Entries {
			if patches := overlays[i][entry.path]; patches != nil && entry.Object.Kind.Judged() {
				if o := patched(entry.Object, patches); o != nil {
					changes[i] = append(changes[i], o)
				}
			}
		}
	})

	withdrawn := make([]string, len(s.Entries))
	parallel(len(s.Entries), func(i int) {
		entry, mended, used := s.Entries[i], slices.Clone(results[i].Findings), false
		for j, o := range overlays {
			if _, uses := o[entry.path]; !uses || len(mended) == 0 {
				continue
			}
			if used = true; len(changes[j]) == 0 {
				return
			}
			g := entry.Graph.Overlay(changes[j]...)
			after := e.Judge(ctx, g, g.Get(entry.Object.Key), stage)
			if len(after.Errors) > 0 {
				return
			}
			mended = without(mended, after.Findings)
		}
		if used && len(mended) > 0 {
			results[i].Findings, withdrawn[i] = without(results[i].Findings, mended), entry.Document.File
		}
	})
	return slices.Compact(slices.DeleteFunc(withdrawn, func(file string) bool { return file == "" }))
}

// without compares places and not values, so that a patch which puts one wrong value for another mends nothing.
func without(findings, others []engine.Finding) []engine.Finding {
	return slices.DeleteFunc(findings, func(a engine.Finding) bool {
		return slices.ContainsFunc(others, func(b engine.Finding) bool {
			return a.Rule == b.Rule && a.Object.Key == b.Object.Key && slices.Equal(a.Path, b.Path)
		})
	})
}
