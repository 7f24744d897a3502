package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// unknownFields lists what the API server would prune, and so refuses under kubectl's strict validation.
func unknownFields(root, s *structural.Structural, value any, path fieldpath.Path) (found []Error) {
	if s == nil || s.XPreserveUnknownFields {
		return nil
	}
	switch node := value.(type) {
	case []any:
		for i, item := range node {
			found = append(found, unknownFields(root, s.Items, item, append(path, i))...)
		}
	case map[string]any:
		if s.Type != "object" {
			return nil
		}
		for key, item := range node {
			if child := schemaAt(s, fieldpath.Path{key}); child != nil {
				found = append(found, unknownFields(root, child, item, append(path, key))...)
			} else if !strings.Contains(key, "${") {
				suggestion, slip := suggestField(root, s, path, key)
				found = append(found, problem(path.Child(key), UnknownField, "is not a field of this kind and version", suggestion)...)
				found[len(found)-1].MaybeNewer = !slip && len(path) > 0 && path[0] == "spec"
			}
		}
	}
	return found
}

// declare reports whether any of the versions has the field.
func (v versions) declare(path fieldpath.Path) bool {
	for _, load := range v {
		if schemaAt(load().whole, path) != nil {
			return true
		}
	}
	return false
}

// suggestField looks for a close spelling beside the field, then for the same field at the nearest other level.
// Either is a slip, unless that level is so far off that the name may be a coincidence.
func suggestField(root, parent *structural.Structural, path fieldpath.Path, key string) (suggestion string, slip bool) {
	const nearby = 2 // levels
	if near := suggest.Nearest(key, slices.Sorted(maps.Keys(parent.Properties))); near != "" {
		return fmt.Sprintf("did you mean %s?", near), true
	}
	for depth := len(path); depth >= 0; depth-- {
		if below := findField(schemaAt(root, path[:depth]), key); below != nil {
			return fmt.Sprintf("did you mean %s?", path[:depth].Child(below...)), levels(path[depth:])+levels(below)-1 <= nearby
		}
	}
	return "remove it", false
}

// levels counts the keys of a path.
func levels(path fieldpath.Path) (n int) {
	for _, segment := range path {
		if _, isKey := segment.(string); isKey {
			n++
		}
	}
	return n
}

// findField returns the shortest path, of three keys at most, that ends in the key.
func findField(s *structural.Structural, key string) fieldpath.Path {
	level := []fieldpath.Path{nil}
	for range 3 {
		var next []fieldpath.Path
		for _, path := range level {
			node := schemaAt(s, path)
			if node.Items != nil {
				node, path = node.Items, path.Child(0)
			}
			for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
				if strings.EqualFold(name, key) {
					return path.Child(name)
				}
				next = append(next, path.Child(name))
			}
		}
		level = next
	}
	return nil
}
