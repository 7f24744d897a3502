package source

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
)

// IsKustomization reports whether kustomize would take a file of that name for a kustomization.
func IsKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// hasPatchDirective reports whether a value is part of a strategic merge patch.
func hasPatchDirective(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if key == "$patch" || key == "$retainKeys" || strings.HasPrefix(key, "$setElementOrder/") || hasPatchDirective(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasPatchDirective)
	}
	return false
}
