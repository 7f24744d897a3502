package render

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// helmRelease renders a Flux HelmRelease.
func (r *renderer) helmRelease(d deployer) *Root {
	chart := d.spec("chart", "spec")
	if d.text("chartRef", "kind") == "HelmChart" {
		if o := r.find(d, "HelmChart", cmp.Or(d.text("chartRef", "namespace"), d.namespace()), d.text("chartRef", "name")); o != nil {
			chart = o.Content["spec"]
		}
	}
	rel := release{
		name: d.text("releaseName"), namespace: cmp.Or(d.text("targetNamespace"), d.namespace(), r.Namespace),
		unknowns: d.Template, at: func() Place { return d.at() },
	}
	if rel.name == "" {
		rel.name = strings.TrimPrefix(d.text("targetNamespace")+"-"+d.name(), "-")
	}
	if path := fieldpath.Text(chart, "chart"); path != "" {
		rel.folder = r.fluxFolder(d, fieldpath.At(chart, "sourceRef"), path)
	}
	local := rel.folder != "" && r.repository.IsFile(filepath.Join(rel.folder, chartFile))

	var found Root
	if local {
		for _, path := range decode[[]string](fieldpath.At(chart, "valuesFiles")) {
			if f, exists := r.file(d, path); exists {
				rel.replacesDefaults, rel.layers = true, append(rel.layers, fileLayer(&found, f))
			} else if fieldpath.At(chart, "ignoreMissingValuesFiles") != true {
				found.fail(d.at("spec", "chart", "spec", "valuesFiles").Message("the values file " + path + " does not exist"))
			}
		}
		first := len(rel.layers)
		r.addValuesFrom(d, &rel, &found)
		rel.layers = append(rel.layers, inlineLayers(d, rel.layers[first:], &found)...)
		if c := r.chartAt(rel.folder); !c.matters && !c.givesOurs(rel.layers) {
			found, rel.layers = Root{}, nil
		}
	}
	inputs := []any{rel.folder, found.Draft}
	for _, layer := range rel.layers {
		inputs = append(inputs, layer.value)
	}
	return r.deploy(d, inputs, func(root *Root) {
		if !local {
			if d.spec("kubeConfig") == nil {
				gap := root.remote(d.at("spec", "chart"), "chart", cmp.Or(fieldpath.Text(chart, "chart"), d.text("chartRef", "name")), rel.namespace)
				gap.guesses = r.fluxGuesses(d, fieldpath.At(chart, "sourceRef"), fieldpath.Text(chart, "chart"))
			}
			return
		}
		root.Path, root.installation = rel.folder, strings.Join([]string{
			rel.name, rel.namespace, cmp.Or(d.text("storageNamespace"), d.namespace()), metadataIn(r.repository.File(filepath.Join(rel.folder, chartFile))).Name,
		}, " ")
		root.absorb(&found)
		root.Objects = r.helm(root, rel)
		for i := range fieldpath.List(d.spec(), "postRenderers") {
			r.postRender(d, root, i)
		}
		r.fillVariables(root, false)
		addCommonMetadata(d, root)
	})
}

// inlineLayers returns the inline values of a release, and after them each targetPath that overwrites those.
// Flux merges them both before each targetPath and last of all, without copying. So a targetPath wins only where
// it writes into a map or a list that is still theirs, and never at the top, whatever Flux's manual says.
func inlineLayers(d deployer, from []fragment, found *Root) []fragment {
	layers := []fragment{{d.spec("values"), d.below("spec", "values")}}
	inline, values := valuesOf(layers[0]), map[string]any{}
	for _, layer := range from {
		a, isAssignment := layer.value.(assignment)
		if !isAssignment {
			values = mergeMaps(values, valuesOf(layer))
			continue
		}
		before := asJSON(inline)
		values = mergeMaps(values, inline)
		_ = a.apply(values) // It was tried when it was read.
		if asJSON(inline) != before {
			layers = append(layers, layer)
		} else if asJSON(mergeMaps(values, inline)) != asJSON(values) {
			target, _, _ := strings.Cut(a.Line, "=")
			found.Notes = append(found.Notes, d.at("spec", "values").Message(
				"Flux keeps the inline value of "+target+" over that of its targetPath; remove the inline one"))
		}
	}
	return layers
}

// setSyntax matches what Helm's --set does not take as it is.
var setSyntax = regexp.MustCompile(`[\\,[\]{}]`)

func (r *renderer) addValuesFrom(d deployer, rel *release, found *Root) {
	for i, ref := range fieldpath.List(d.spec(), "valuesFrom") {
		kind, name := cmp.Or(fieldpath.Text(ref, "kind"), schema.ConfigMap.Name), fieldpath.Text(ref, "name")
		target := fieldpath.Text(ref, "targetPath")
		v := variable{unknown: true, place: func() Place { return d.at("spec", "valuesFrom", i) }}
		if from := r.find(d, kind, d.namespace(), name); from != nil {
			key := cmp.Or(fieldpath.Text(ref, "valuesKey"), "values.yaml")
			held, exists := data(from)[key]
			if !exists {
				if fieldpath.At(ref, "optional") != true {
					found.fail(v.place().Message(from.title() + " has no key " + key))
				}
				continue
			}
			v, rel.unknowns = held, rel.unknowns || from.Template
			if from.Template && strings.Contains(v.value, "${") || target == "" && showsKeys(v.value) { // Only some of it is unknown.
				v.unknown = false
			}
		}
		var layer fragment
		switch {
		case target != "" && v.unknown:
			layer, rel.unknowns = setLayer(found, target, "${"+name+"}", true, v.place), true
		case target != "" && fieldpath.At(ref, "literal") == true:
			layer = setLayer(found, target, setSyntax.ReplaceAllString(v.value, `\$0`), true, v.place)
		case target != "":
			unquoted := strings.Trim(v.value, `"'`)
			layer = setLayer(found, target, unquoted, unquoted != v.value, v.place)
		case v.unknown:
			found.Draft = true
			found.gap(Unrendered, v.place(), "the values of %s %s are not in the files, so a finding that they could mend only warns", kind, name)
			rel.doubted = len(rel.layers)
			continue
		default:
			layer = textLayer(found, v.value, v.place)
		}
		if rel.layers = append(rel.layers, layer); kind == schema.Secret.Name {
			fieldpath.Walk(valuesOf(layer), func(_ fieldpath.Path, value any) {
				if text, isText := value.(string); isText {
					found.Secrets = append(found.Secrets, text)
				}
			})
		}
	}
}

func (r *renderer) postRender(d deployer, root *Root, index int) {
	spec := fieldpath.At(fieldpath.List(d.spec(), "postRenderers")[index], "kustomize")
	more := extension{file: d.file, place: d.below("spec", "postRenderers", index, "kustomize")}
	if more.Patches = slices.Concat(decode[[]types.Patch](fieldpath.At(spec, "patches")), olderPatches(spec)); len(more.Patches) > 0 && len(root.Objects) > 0 {
		root.Objects = r.kustomize(root, r.extend(&kustomization{folder: root.Path, rendered: root.Objects}, more))
	}
}
