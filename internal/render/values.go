package render

import (
	"encoding/json"
	"fmt"
	"maps"

	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

// fileLayer reads a values file. The root gets its errors.
func fileLayer(root *Root, f source.File) fragment {
	root.use(f.Path)
	fragments, errs := fileFragments(f)
	if f.Err != nil {
		errs = []*manifest.Error{{Message: f.Err.Error()}}
	}
	for _, e := range errs {
		if !isDuplicateKey(e) {
			root.fail(report.Message{File: f.Name, Line: e.Line, Message: e.Message})
		}
	}
	return append(fragments, fragment{})[0]
}

// textLayer reads values that are the text of a field.
func textLayer(root *Root, text string, host func() Place) fragment {
	fragments, errs := embedded(text, host)
	for _, e := range errs {
		if !isDuplicateKey(e) {
			root.fail(host().Message(fmt.Sprintf("in line %d of these values: %s", e.Line, e.Message)))
		}
	}
	return append(fragments, fragment{})[0]
}

// assignment is one value in the form of Helm's --set. It changes the values below it, since it may name an item of a list.
type assignment struct {
	Line   string
	AsText bool
}

func (a assignment) apply(values map[string]any) error {
	if a.AsText {
		return strvals.ParseIntoString(a.Line, values)
	}
	return strvals.ParseInto(a.Line, values)
}

func setLayer(root *Root, path, value string, asText bool, host func() Place) fragment {
	a := assignment{path + "=" + value, asText}
	if a.apply(map[string]any{}) != nil { // Helm's message would quote the value.
		root.fail(host().Message("Helm cannot set " + path + " to this value"))
		return fragment{}
	}
	return fragment{a, func(fieldpath.Path) Place { return host() }}
}

// valuesOf returns what a layer sets by itself.
func valuesOf(layer fragment) map[string]any { return mergeLayers([]fragment{layer}) }

// mergeLayers merges values as Helm does those of several files: maps key by key, and anything else whole.
func mergeLayers(layers []fragment) map[string]any {
	values := map[string]any{}
	for _, layer := range layers {
		if a, isAssignment := layer.value.(assignment); isAssignment {
			_ = a.apply(values) // It was tried when it was read.
		} else {
			values = mergeMaps(values, decode[map[string]any](layer.value)) // Helm has every number as a float.
		}
	}
	return values
}

func mergeMaps(below, above map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, below)
	for key, value := range above {
		lower, wasMap := all[key].(map[string]any)
		if upper, isMap := value.(map[string]any); isMap && wasMap {
			value = mergeMaps(lower, upper)
		}
		all[key] = value
	}
	return all
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // It was decoded from YAML.
	return string(text)
}

func copyOf(content map[string]any) map[string]any { return runtime.DeepCopyJSON(content) }
