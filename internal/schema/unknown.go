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
				found = append(found, problem(path.Child(key), UnknownField, "is not a field of this kind and version", suggestField(root, s, path, key))...)
			}
		}
	}
	return found
}

// suggestField looks for a close spelling beside the field, then for the same field at the nearest other level.
func suggestField(root, parent *structural.Structural, path fieldpath.Path, key string) string {
	if near := suggest.Nearest(key, slices.Sorted(maps.Keys(parent.Properties))); near != "" {
		return fmt.Sprintf("did you mean %s?", near)
	}
	for depth := len(path); depth >= 0; depth-- {
		if below := findField(schemaAt(root, path[:depth]), key); below != nil {
			return fmt.Sprintf("did you mean %s?", path[:depth].Child(below...))
		}
	}
	return "remove it"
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
