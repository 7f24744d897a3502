package render

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// patch is one document of a kustomization's patches. Kustomize applies it; here it is read only to tell which
// fields it set.
type patch struct {
	fragment
	// field and index say which entry of the kustomization it belongs to, and file is the path of its text.
	field string
	index int
	file  string
	// target is that of the entry or, without one, the object that the patch names.
	target   types.Selector
	aimed    bool
	matcher  func() (*types.SelectorRegex, error)
	document func() *manifest.Document
}

func (r *renderer) preparePatches(k *kustomization) {
	s := &k.spec
	s.PatchesStrategicMerge = keep(s.PatchesStrategicMerge, func(i int, entry types.PatchStrategicMerge) bool {
		if text := string(entry); strings.Contains(text, "apiVersion") && !address.MatchString(text) {
			return r.addPatch(k, types.Patch{Patch: text}, "patchesStrategicMerge", i)
		}
		return r.addPatch(k, types.Patch{Path: string(entry)}, "patchesStrategicMerge", i)
	})
	s.Patches = keep(s.Patches, func(i int, entry types.Patch) bool { return r.addPatch(k, entry, "patches", i) })
	s.PatchesJson6902 = keep(s.PatchesJson6902, func(i int, entry types.Patch) bool { return r.addPatch(k, entry, "patchesJson6902", i) })
}

func (r *renderer) addPatch(k *kustomization, entry types.Patch, field string, index int) bool {
	var fragments []fragment
	file := k.file.Path
	if entry.Path == "" {
		host := func() Place { return k.at(field, index, "patch") }
		if field == "patchesStrategicMerge" {
			host = func() Place { return k.at(field, index) }
		}
		if fragments, _ = embedded(entry.Patch, host); manifest.Overgrown([]byte(entry.Patch)) {
			k.fault(host(), "aliases expand the patch past the limit")
		}
	} else {
		if !r.input(k, entry.Path, field, index) {
			return false
		}
		f := k.inputs[len(k.inputs)-1]
		var errs []*manifest.Error
		if fragments, errs = fileFragments(f); len(errs) > 0 && !isDuplicateKey(errs[0]) {
			at := placeOf(f)
			at.Line = errs[0].Line
			k.fault(at, "%s", errs[0].Message)
		}
		file = f.Path
	}
	for _, f := range fragments {
		p := &patch{fragment: f, field: field, index: index, file: file, aimed: entry.Target != nil}
		if p.target.Kind, p.target.Name = regexp.QuoteMeta(fieldpath.Text(f.value, "kind")), regexp.QuoteMeta(fieldpath.Text(f.value, "metadata", "name")); p.aimed {
			p.target = *entry.Target
		}
		p.matcher = sync.OnceValues(func() (*types.SelectorRegex, error) { return types.NewSelectorRegex(&p.target) })
		p.document = sync.OnceValue(func() *manifest.Document { return f.place(nil).Document })
		k.patches = append(k.patches, p)
	}
	return true
}

// aimPatches gives a target to each patch that has none, since kustomize then allows that its object is missing.
func aimPatches(spec *types.Kustomization, patches []*patch) {
	var aimed []types.Patch
	for _, p := range patches {
		if !p.aimed {
			text, _ := json.Marshal(p.value) // It was decoded from YAML.
			aimed = append(aimed, types.Patch{Patch: string(text), Target: &p.target})
		}
	}
	spec.Patches = slices.Concat(aimed, keep(spec.Patches, func(_ int, p types.Patch) bool { return p.Target != nil }))
	spec.PatchesStrategicMerge = nil
}

// selects reports whether the patch is aimed at an object, under a name that it had on its way.
func (p *patch) selects(origin, result *Object) bool {
	matcher, err := p.matcher()
	if err != nil {
		return false
	}
	group, version := resid.ParseGroupVersion(fieldpath.Text(origin.Content, "apiVersion"))
	matches := func(selector, field string) bool {
		parsed, err := labels.Parse(selector)
		return err == nil && parsed.Matches(labels.Set(fieldpath.TextMap(result.Content, "metadata", field)))
	}
	between := strings.Contains(p.target.Name, regexp.QuoteMeta(origin.name())) && strings.Contains(regexp.QuoteMeta(result.name()), p.target.Name)
	return matcher.MatchGvk(resid.Gvk{Group: group, Version: version, Kind: origin.kind()}) &&
		(matcher.MatchName(origin.name()) || matcher.MatchName(result.name()) || between) &&
		matches(p.target.LabelSelector, "labels") && matches(p.target.AnnotationSelector, "annotations")
}

// write is one value that a patch sets whole, or removes.
type write struct {
	// path is in the object, and at in the patch.
	path, at fieldpath.Path
	value    any
	// indirect is set for an operation that has no value of its own.
	indirect bool
}

func (p *patch) writes(result map[string]any) (writes []write) {
	operations, isList := p.value.([]any)
	for i, operation := range operations {
		pointer, value := fieldpath.Text(operation, "path"), fieldpath.At(operation, "value")
		w := write{path: fieldpath.FromPointer(pointer, result), at: fieldpath.Path{i, "value"}, value: value}
		if parent, appends := strings.CutSuffix(pointer, "/-"); appends {
			w.path = fieldpath.FromPointer(parent, result)
			items, _ := w.path.Get(result)
			list, _ := items.([]any)
			w.path = w.path.Child(slices.IndexFunc(list, func(item any) bool { return reflect.DeepEqual(item, value) }))
		}
		if op := fieldpath.Text(operation, "op"); op != "test" {
			if w.indirect = op != "add" && op != "replace"; w.indirect {
				w.at = fieldpath.Path{i}
			}
			writes = append(writes, w)
		}
	}
	var descend func(path fieldpath.Path, value any)
	descend = func(path fieldpath.Path, value any) {
		fields, isMap := value.(map[string]any)
		switch text := path.String(); {
		case text == "apiVersion" || text == "kind" || text == "metadata.name" || text == "metadata.namespace":
		case !isMap || len(fields) == 0 || fields["$patch"] != nil:
			writes = append(writes, write{path: path, at: path, value: value, indirect: value == nil || fields["$patch"] == "delete"})
		default:
			for key, child := range fields {
				descend(path.Child(key), child)
			}
		}
	}
	if !isList {
		descend(nil, p.value)
	}
	return writes
}

// placeOf returns where the patch set a field, removed it, or set what the field holds or lies in.
func (p *patch) placeOf(path fieldpath.Path, origin, result map[string]any) (Place, bool) {
	value, exists := path.Get(result)
	nearest := existing(path, result)
	_, inOrigin := nearest.Get(origin)
	for _, w := range slices.Backward(p.writes(result)) {
		switch {
		case len(w.path) == 0:
		case path.HasPrefix(w.path) && w.indirect:
			if !exists || p.copies(w) {
				return p.place(w.at).lock("a patch removes or moves the field"), true
			}
		case path.HasPrefix(w.path):
			whole, _ := w.path.Get(result)
			rest := realign(path[len(w.path):], whole, w.value)
			if set, _ := rest.Get(w.value); reflect.DeepEqual(set, value) {
				return p.place(w.at.Child(rest...)), true
			}
		case !w.path.HasPrefix(nearest) || inOrigin && (!exists || len(path) < 2):
		case slices.Equal(w.at, w.path):
			return p.place(path), true
		default:
			return p.place(w.at[:1]).lock("a JSON patch sets a part of the field"), true
		}
	}
	return Place{}, false
}

// copies reports whether a write is a JSON patch's copy or move.
func (p *patch) copies(w write) bool {
	operation, _ := w.at.Get(p.value)
	return fieldpath.Text(operation, "from") != ""
}

// blamed returns the place of what an error of kustomize names: the patch's object, or the path of an operation.
func (p *patch) blamed(cause string) (Place, bool) {
	operations, _ := p.value.([]any)
	for i, operation := range operations {
		if pointer := fieldpath.Text(operation, "path"); pointer != "" && strings.Contains(cause, pointer) {
			return p.place(fieldpath.Path{i}), true
		}
	}
	kind, name := fieldpath.Text(p.value, "kind"), fieldpath.Text(p.value, "metadata", "name")
	if !p.aimed && name != "" && strings.Contains(cause, kind+".") && strings.Contains(cause, "/"+name+".") {
		return p.place(fieldpath.Path{"metadata", "name"}), true
	}
	return Place{}, false
}
