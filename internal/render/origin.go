package render

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// trace ties each result of a build to the object that it started as, and to the patches on its way.
func (b *build) trace(results []map[string]any) []*Object {
	type group struct {
		part *kustomization
		// name is empty for all the objects of the kind.
		kind, name string
	}
	origins := map[group][]*Object{}
	for _, part := range b.parts {
		all := slices.Concat(part.rendered, b.renderer.generated(part))
		for _, f := range part.resources {
			all = append(all, b.renderer.resourceFile(f).objects...)
		}
		for _, o := range all {
			for _, g := range []group{{part, o.kind(), ""}, {part, o.kind(), "/" + o.name()}} {
				origins[g] = append(origins[g], o)
			}
		}
	}
	objects := make([]*Object, len(results))
	for i, content := range results {
		result, through := &Object{Content: content}, b.unmark(content)
		if len(through) == 0 {
			through = b.parts
		}
		var candidates []*Object
		for _, name := range []string{"/" + unaffixed(result.name(), through), ""} {
			if len(candidates) == 0 {
				for _, part := range through {
					candidates = append(candidates, origins[group{part, result.kind(), name}]...)
				}
			}
		}
		origin := likeliest(candidates, result)
		if origin == nil { // A transformer made it, or changed its kind.
			k := through[0]
			origin = &Object{file: k.file.Path, trace: func(fieldpath.Path) Place { return k.at().lock("kustomize makes the object") }}
		}
		if objects[i] = origin.with(content); origin.Document == nil {
			objects[i].Document = &manifest.Document{File: through[0].at().Message("").File}
		}
		var patches []*patch
		for _, part := range through {
			patches = append(patches, keep(part.patches, func(_ int, p *patch) bool { return p.selects(origin, result) })...)
		}
		objects[i].patches = patches
		objects[i].trace = journey{origin, content, through, patches, candidates, objects}.place
	}
	return objects
}

// unaffixed returns a name without the prefixes and suffixes that it got on its way.
func unaffixed(name string, through []*kustomization) string {
	for _, k := range slices.Backward(through) {
		name = strings.TrimSuffix(strings.TrimPrefix(name, k.spec.NamePrefix), k.spec.NameSuffix)
	}
	return name
}

// likeliest returns the candidate whose name, and then namespace, is most like the result's: prefixes and suffixes keep a name whole.
func likeliest(candidates []*Object, result *Object) *Object {
	var best *Object
	highest, name, namespace := -1, result.name(), result.namespace()
	for _, o := range candidates {
		score := 0
		if own := o.name(); strings.Contains(name, own) {
			if score = 2 * len(own); o.namespace() == namespace {
				score++
			}
		}
		if score > highest {
			best, highest = o, score
		}
	}
	return best
}

// journey is the way of one object through a build.
type journey struct {
	origin  *Object
	result  map[string]any
	through []*kustomization
	patches []*patch
	// namesakes are the origins of its kind on that way, and others the results of the build.
	namesakes, others []*Object
}

func (j journey) place(path fieldpath.Path) Place {
	for _, k := range slices.Backward(j.through) {
		if at, found := j.transformed(k, path); found {
			return at
		}
		for _, p := range slices.Backward(k.patches) {
			if !slices.Contains(j.patches, p) {
				continue
			}
			if at, found := p.placeOf(path, j.origin.Content, j.result); found {
				return at
			}
		}
	}
	for _, o := range slices.Backward(j.namesakes) { // Several generators may add to one object.
		if _, holds := path.Get(o.Content); o.generated && holds && o.name() == j.origin.name() {
			return o.Place(path)
		}
	}
	return j.origin.Place(realign(path, j.result, j.origin.Content))
}

// transformed returns the field of a kustomization, other than a patch, that set a value.
func (j journey) transformed(k *kustomization, path fieldpath.Path) (Place, bool) {
	value, exists := path.Get(j.result)
	if before, _ := path.Get(j.origin.Content); !exists || len(path) < 2 || reflect.DeepEqual(before, value) {
		return Place{}, false
	}
	key := fmt.Sprint(path[len(path)-1])
	for i, replacement := range k.written.Replacements {
		if slices.ContainsFunc(replacement.Targets, func(t *types.TargetSelector) bool {
			return t != nil && t.Select != nil && (t.Select.Kind == "" || t.Select.Kind == j.origin.kind()) &&
				slices.ContainsFunc(t.FieldPaths, func(field string) bool { return strings.HasSuffix(field, "."+key) })
		}) {
			return j.replaced(k, i).lock("a replacement copies the value from here"), true
		}
	}
	const reason = "the kustomization sets it for all its objects"
	if path.String() == "metadata.namespace" && k.spec.Namespace == value {
		return k.at("namespace").lock(reason), true
	}
	if path[len(path)-2] != "labels" {
		return Place{}, false
	}
	if k.spec.CommonLabels[key] == value {
		return k.at("commonLabels", key).lock(reason), true
	}
	for i, set := range k.spec.Labels {
		if set.Pairs[key] == value {
			return k.at("labels", i, "pairs", key).lock(reason), true
		}
	}
	return Place{}, false
}

// replaced returns where the source of a replacement is written, if that is a plain field of a ConfigMap in the build.
func (j journey) replaced(k *kustomization, index int) Place {
	if from := k.written.Replacements[index].Source; from != nil && j.origin.kind() != "ConfigMap" {
		key, isData := strings.CutPrefix(from.FieldPath, "data.")
		for _, o := range j.others {
			if isData && o.kind() == "ConfigMap" && strings.Contains(o.name(), from.Name) && fieldpath.At(o.Content, "data", key) != nil {
				return o.at("data", key)
			}
		}
	}
	return k.at("replacements", index, "source")
}

// generated returns a stand-in for each object that the kustomization's generators make, which knows where its keys come from.
func (r *renderer) generated(k *kustomization) (origins []*Object) {
	add := func(kind, field string, index int, g types.GeneratorArgs) {
		keys := map[string]func() Place{}
		for _, entry := range g.EnvSources {
			f := r.repository.File(filepath.Join(k.folder, entry))
			for i, line := range strings.Split(string(f.Text), "\n") {
				key, _, _ := strings.Cut(strings.TrimSpace(line), "=")
				keys[key] = func() Place { return Place{Source: placeOf(f).Source, Line: i + 1, Column: 1} }
			}
		}
		for i, entry := range g.LiteralSources {
			key, _, _ := strings.Cut(entry, "=")
			keys[key] = func() Place { return k.at(field, index, "literals", i) }
		}
		for _, entry := range g.FileSources {
			key, path := keyAndPath(entry)
			f := r.repository.File(filepath.Join(k.folder, path))
			keys[key] = func() Place { return Place{Source: placeOf(f).Source, Line: 1, Column: 1, whole: true} }
		}
		data := map[string]any{}
		for key := range keys {
			data[key] = ""
		}
		origins = append(origins, &Object{
			Content:  map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": g.Name}, "data": data},
			Document: k.at().Document, file: k.file.Path, generated: true,
			trace: func(path fieldpath.Path) Place {
				if len(path) == 2 {
					if key, _ := path[1].(string); keys[key] != nil {
						return keys[key]()
					}
				}
				return k.at(field, index)
			},
		})
	}
	for i, g := range k.spec.ConfigMapGenerator {
		add("ConfigMap", "configMapGenerator", i, g.GeneratorArgs)
	}
	for i, g := range k.spec.SecretGenerator {
		add("Secret", "secretGenerator", i, g.GeneratorArgs)
	}
	return origins
}
