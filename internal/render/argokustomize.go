package render

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// argoKustomize builds a folder with the options of its source, or without them if an unknown part breaks the build.
func (r *renderer) argoKustomize(root *Root, s argoSource, folder string) []*Object {
	var part Root
	objects := r.kustomize(&part, r.extend(r.kustomizationAt(folder), r.argoExtension(s, folder)))
	unknowns := s.Template && strings.Contains(asJSON(fieldpath.At(s.value, "kustomize")), "${")
	spoilt := len(part.Errors) > 0 && (s.partial || unknowns)
	if spoilt {
		part = Root{}
		objects = r.kustomize(&part, r.kustomizationAt(folder))
	}
	if root.absorb(&part); (s.partial || spoilt) && slices.ContainsFunc(objects, isOurs) {
		s.lacks(root, "kustomize").Alters = true
	}
	return objects
}

func (r *renderer) argoExtension(s argoSource, folder string) extension {
	options := fieldpath.At(s.value, "kustomize")
	more := extension{file: s.file, place: func(path fieldpath.Path) Place {
		if len(path) > 3 && path[0] == "labels" {
			path = fieldpath.Path{"commonLabels", path[3]}
		}
		return s.at(fieldpath.Path{"kustomize"}.Child(path...)...)
	}}
	more.Namespace, more.NamePrefix, more.NameSuffix = s.text("kustomize", "namespace"), s.text("kustomize", "namePrefix"), s.text("kustomize", "nameSuffix")
	more.CommonAnnotations = decode[map[string]string](fieldpath.At(options, "commonAnnotations"))
	more.Patches = decode[[]types.Patch](fieldpath.At(options, "patches"))
	more.Components = keep(decode[[]string](fieldpath.At(options, "components")), func(_ int, path string) bool {
		return fieldpath.At(options, "ignoreMissingComponents") != true || r.repository.IsFolder(filepath.Join(folder, path))
	})
	if pairs := fieldpath.TextMap(options, "commonLabels"); len(pairs) > 0 {
		more.Labels = []types.Label{{Pairs: pairs, IncludeSelectors: fieldpath.At(options, "labelWithoutSelector") != true}}
	}
	return more
}
