package graph

import (
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/regovalue"
)

func holdsVariable(s string) bool { return strings.Contains(s, "${") }

// masked is a value that rules must not judge.
type masked struct {
	path  fieldpath.Path
	value any
}

func (o *Object) mask(content map[string]any, path fieldpath.Path) {
	value, _ := path.Get(content)
	o.unknown = append(o.unknown, masked{slices.Clone(path), value})
	path.Set(content, nil)
}

func (o *Object) maskNulls(content map[string]any) {
	fieldpath.Walk(content, func(path fieldpath.Path, value any) {
		if value == nil {
			o.mask(content, path)
		}
	})
}

// maskVariables nulls the values that hold a variable. Names keep their text, since objects find each
// other by it; so do scripts and files, of which most is known.
func (o *Object) maskVariables(content map[string]any) {
	fieldpath.Walk(content, func(path fieldpath.Path, value any) {
		s, _ := value.(string)
		if !holdsVariable(s) || strings.Contains(s, "\n") || slices.ContainsFunc(path, isFreeText) {
			return
		}
		o.mask(content, path)
		if isName(path[len(path)-1]) {
			path.Set(content, s)
		}
	})
}

func isName(field any) bool {
	switch field {
	case "name", "namespace", "clusterName", "class", "classNamespace":
		return true
	}
	return false
}

func isFreeText(field any) bool {
	switch field {
	case "labels", "annotations", "matchLabels", "matchExpressions", "patches", "content", "valuesTemplate",
		"bootCommands", "preKubeadmCommands", "postKubeadmCommands":
		return true
	}
	return false
}

// quotesVariable reports whether the path, or the text at it, holds a variable.
func quotesVariable(content map[string]any, path fieldpath.Path) bool {
	value, _ := path.Get(content)
	s, _ := value.(string)
	return holdsVariable(s) || holdsVariable(path.String())
}

// Unknown reports whether the value at the path is unknown, or lies inside one that is.
func (o *Object) Unknown(path fieldpath.Path) bool {
	return slices.ContainsFunc(o.unknown, func(m masked) bool { return path.HasPrefix(m.path) })
}

// HoldsVariable reports whether any text that rules see has a "${".
func (o *Object) HoldsVariable() bool { return regovalue.Mentions(o.Term(), "${") }

// Partial reports whether any value of the object is unknown.
func (o *Object) Partial() bool { return len(o.unknown) > 0 }

// SameUnknowns reports whether two versions of an object have their unknown values in the same fields.
func (o *Object) SameUnknowns(other *Object) bool {
	return len(o.unknown) == len(other.unknown) && !slices.ContainsFunc(o.unknown, func(m masked) bool { return !other.Unknown(m.path) })
}

// Unmasked is Map with each unknown value as it was written.
func (o *Object) Unmasked() map[string]any {
	content := o.Map()
	for _, m := range o.unknown {
		m.path.Set(content, m.value)
	}
	return content
}
