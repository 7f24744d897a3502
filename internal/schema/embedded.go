package schema

import (
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// ValidateEmbedded checks a resource that an AzureASOManaged kind embeds against ASO's CRD, as the API server will
// when CAPZ applies it. It knows the kinds that CAPZ installs, and says nothing of others.
func ValidateEmbedded(resource map[string]any) []Error {
	group, version, _ := strings.Cut(fieldpath.Text(resource, "apiVersion"), "/")
	name := fieldpath.Text(resource, "kind")
	if !strings.HasSuffix(group, ".azure.com") || strings.HasSuffix(version, "storage") || strings.Contains(version, "${") {
		return nil
	}
	kind := &Kind{ID: name + "." + group, Group: group, Name: name}
	return slices.DeleteFunc(kind.Validate(version, resource), func(e Error) bool {
		value, _ := e.Path.Get(resource)
		return strings.Contains(fieldpath.Text(value), "${") || e.Type == Required && e.Path[0] == "metadata"
	})
}
