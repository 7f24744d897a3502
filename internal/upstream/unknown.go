package upstream

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// standInText passes for a name, a label and a duration.
const standInText = "1m"

var (
	// variable also matches what a class's patch prints of a variable whose definition is unknown.
	variable = regexp.MustCompile(`\$\{[^}]*\}|<no value>`)
	// These match the fields of a class that the selectors of its patches, and the variables that they use, are held against.
	selectorsRead = regexp.MustCompile(`\.(kind|apiVersion|class|names\[\d+\])$`)
	variablesRead = regexp.MustCompile(`\.variables\[\d+\]\.name$`)
)

// document is a copy of an object, with the places whose values are unknown.
type document struct {
	kind    *schema.Kind
	version string
	content map[string]any
	unknown []fieldpath.Path
}

// contentOf returns what a client would send of an object.
func contentOf(o *graph.Object) map[string]any {
	content := o.Map()
	delete(content, "status")
	return content
}

// newDocument returns one without content for nil.
func newDocument(o *graph.Object) document {
	if o == nil {
		return document{}
	}
	d := document{kind: o.Kind, version: versionOf(o.APIVersion), content: contentOf(o)}
	if !o.Partial() && !o.Options.Template {
		return d
	}
	fieldpath.Walk(d.content, func(path fieldpath.Path, value any) {
		if text, _ := value.(string); value == nil || o.Options.Template && variable.MatchString(text+path.String()) {
			d.unknown = append(d.unknown, slices.Clone(path))
		}
	})
	return d
}

// guesses returns the content twice: without its unknown values, and with stand-ins for them. What is refused
// in both does not depend on them. It reports false where a whole map or list is unknown.
func (d document) guesses() (without, with map[string]any, ok bool) {
	if len(d.unknown) == 0 {
		return d.content, d.content, true
	}
	without, with = runtime.DeepCopyJSON(d.content), runtime.DeepCopyJSON(d.content)
	for _, path := range d.unknown {
		value, _ := path.Get(with)
		if value != nil {
			if text, isText := value.(string); isText {
				path.Set(with, variable.ReplaceAllString(text, standInText))
			}
			continue
		}
		switch valueType, _ := d.kind.TypeAt(d.version, path); valueType {
		case "object", "array":
			return nil, nil, false
		case "string":
			value = standInText
		case "boolean":
			value = true
		default:
			value = int64(3) // It is fit for a control plane's replicas too.
		}
		path.Set(with, value)
		if !remove(without, path) {
			path.Set(without, value)
		}
	}
	return without, with, true
}

// remove deletes a key, and reports false for a position in a list.
func remove(content map[string]any, path fieldpath.Path) bool {
	parent, _ := path[:len(path)-1].Get(content)
	fields, _ := parent.(map[string]any)
	key, isKey := path[len(path)-1].(string)
	delete(fields, key)
	return isKey
}

// concerns reports whether a refusal points at an unknown value or around one, or names one, or is of a patch that reads one.
func (d document) concerns(r Refusal) bool {
	patchReads := variablesRead
	if strings.Contains(r.Path.String(), ".selector") {
		patchReads = selectorsRead
	}
	return slices.ContainsFunc(d.unknown, func(path fieldpath.Path) bool {
		return path.HasPrefix(r.Path) || r.Path.HasPrefix(path) || strings.Contains(r.Reason, path.String()) ||
			r.Path.HasPrefix(fieldpath.Path{"spec", "patches"}) && patchReads.MatchString(path.String())
	})
}
