package render

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

func (r *renderer) argoRelease(root *Root, s argoSource, folder, namespace string) release {
	options := fieldpath.At(s.value, "helm")
	rel := release{
		folder: folder, name: cmp.Or(s.text("helm", "releaseName"), s.name()), namespace: cmp.Or(s.text("helm", "namespace"), namespace),
		unknowns: s.Template, skipsSchema: fieldpath.At(options, "skipSchemaValidation") == true, at: func() Place { return s.at() },
	}
	r.addValueFiles(root, s, &rel)
	if layer, known := s.inlineValues(root); !known {
		root.Draft, rel.doubted = true, len(rel.layers)
		s.lacks(root, "helm")
	} else if layer.value != nil {
		rel.layers = append(rel.layers, layer)
	}
	escape := strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace
	for i, parameter := range fieldpath.List(options, "parameters") {
		value := asText(fieldpath.At(parameter, "value"))
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") { // That is a list.
			value = escape(value)
		}
		if strings.Contains(value, "$ARGOCD_") || strings.Contains(value, "${ARGOCD_") {
			value, rel.unknowns = "${ARGOCD}", true
		}
		rel.layers = append(rel.layers, setLayer(root, fieldpath.Text(parameter, "name"), value, fieldpath.At(parameter, "forceString") == true,
			func() Place { return s.at("helm", "parameters", i, "value") }))
	}
	for i, parameter := range fieldpath.List(options, "fileParameters") {
		value := "${FILE}"
		if f := r.repository.File(filepath.Join(folder, fieldpath.Text(parameter, "path"))); f.Err == nil {
			value = strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`).Replace(string(f.Text))
		} else {
			rel.unknowns = true
		}
		rel.layers = append(rel.layers, setLayer(root, fieldpath.Text(parameter, "name"), value, true, func() Place { return s.at("helm", "fileParameters", i) }))
	}
	if s.partial {
		root.Draft, rel.doubted = true, len(rel.layers)
		s.lacks(root, "helm")
	}
	return rel
}

// inlineValues reads valuesObject, or else values. An unknown part may keep them from being read.
func (s argoSource) inlineValues(root *Root) (layer fragment, known bool) {
	var part Root
	written := fieldpath.At(s.value, "helm", "valuesObject")
	if written != nil {
		layer = fragment{written, func(path fieldpath.Path) Place { return s.at(fieldpath.Path{"helm", "valuesObject"}.Child(path...)...) }}
	} else {
		written = s.text("helm", "values")
		layer = textLayer(&part, s.text("helm", "values"), func() Place { return s.at("helm", "values") })
	}
	if fieldpath.Map(layer.value) == nil && (s.partial || s.Template && strings.Contains(asText(written), "${")) {
		return fragment{}, false
	}
	root.absorb(&part)
	return layer, true
}
