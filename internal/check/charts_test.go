package check

import (
	"maps"
	"strings"
	"testing"
)

const chartMetadata = "apiVersion: v2\nname: top\nversion: 1.0.0\n"

func TestObjectsOutsideTheTemplates(t *testing.T) {
	const malformed = "deny subscription-id-malformed in HelmRelease flux-system/shop"
	inFiles := func(release string) files {
		return files{
			"a.yaml": release, "chart/templates/a.yaml": `{{ tpl (.Files.Get "parts/shop.yaml") . }}`,
			"chart/parts/shop.yaml": shopWith(t, "{{", "{{`{{`}}", ": "+subscription, ": '{{ .Values.id }}'"),
		}
	}
	withExample := inFiles(helmRelease("  values: {id: " + subscription + "}"))
	withExample["chart/examples/shop.yaml"] = shopWith(t)
	text := "text: |\n" + indent(shopWith(t, ": "+subscription, ": none"), 2)
	checkRepositories(t, files{"chart/Chart.yaml": chartMetadata, "chart/templates/a.yaml": "{{ .Values.text }}"}, map[string]repository{
		"in a file":             {inFiles(helmRelease("  values: {id: none} " + here)), []string{"@" + malformed}, 1, ""},
		"with no release":       {inFiles(""), []string{"warn subscription-id-missing in chart"}, 0, ""},
		"beside an example":     {withExample, nil, 2, ""},
		"in the values":         {files{"a.yaml": helmRelease("  values:\n" + indent(text, 4))}, []string{malformed}, 1, ""},
		"in the default values": {files{"a.yaml": helmRelease(""), "chart/values.yaml": text}, []string{malformed}, 1, ""},
	})
}

func TestDependencies(t *testing.T) {
	common := files{"a.yaml": helmRelease("  values: {shop: {subscription: " + subscription + "}}")}
	for name, text := range shopChart(t) {
		common[strings.Replace(name, "chart/", "shop/", 1)] = text
	}
	asking := func(version string, more files) files {
		all := files{"chart/Chart.yaml": chartMetadata + "dependencies:\n- name: shop\n  repository: file://../shop\n  version: " + version}
		maps.Copy(all, more)
		return all
	}
	checkRepositories(t, common, map[string]repository{
		"a range":                  {asking("1.x", nil), nil, 1, ""},
		"beside a name like its":   {asking("1.0.0", files{"chart/charts/shop-extras/Chart.yaml": strings.Replace(chartMetadata, "top", "shop-extras", 1)}), nil, 1, ""},
		"a version that it is not": {asking("2.0.0 "+here, nil), []string{"@error: the chart does not build: it asks for version 2.0.0 of shop, and shop has 1.0.0"}, 0, ""},
	})
}

func TestOutputThatHelmRefuses(t *testing.T) {
	with := func(values, text string) files {
		return files{"a.yaml": helmRelease("  values: {subscription: " + subscription + "}\n" + values), "chart/templates/other.yaml": text}
	}
	broken := configMap("a", "  a: b: c "+here)
	checkRepositories(t, shopChart(t), map[string]repository{
		"not YAML":            {with("", broken), []string{"@error: the chart does not render: its output is wrong"}, 1, ""},
		"with unknown values": {with("  valuesFrom: [{kind: Secret, name: v}]", broken), nil, 1, ""},
		"no object":           {with("", "a: b"), nil, 1, ""},
	})
}

func TestAnUnknownValueThatSteers(t *testing.T) {
	with := func(location string, more files) files {
		all := shopChart(t, "{{ .Values.azure.location }}", location)
		all["a.yaml"] = helmRelease("  valuesFrom: [{kind: Secret, name: v, targetPath: subscription}]")
		maps.Copy(all, more)
		return all
	}
	warned, denied := []string{"warn location-invalid"}, []string{"deny location-invalid"}
	checkRepositories(t, files{}, map[string]repository{
		"a condition":  {with(`'{{ $id := get .Values "subscription" }}{{ if not $id }}westeurope{{ end }}'`, nil), warned, 1, ""},
		"a comparison": {with(`'{{ $id := get .Values "subscription" }}{{ $id | eq "a" | ternary "westeurope" "" }}'`, nil), warned, 1, ""},
		"a named template": {with(`'{{ include "where" . }}'`, files{
			"chart/templates/_a.tpl": `{{ define "where" }}{{ if .Values.none }}{{ else if eq .Values.subscription "a" }}westeurope{{ end }}{{ end }}`,
		}), warned, 1, ""},
		"a variable of Flux": {with(`'{{ if eq .Values.subscription "a" }}westeurope{{ end }}'`, files{
			"a.yaml":          fluxKustomization("a", "  path: releases\n  postBuild: {substituteFrom: [{kind: Secret, name: v}]}"),
			"releases/a.yaml": helmRelease("  values:\n    subscription: ${ID}"),
		}), warned, 1, ""},
		"only printed":      {with("''", nil), denied, 1, ""},
		"a known condition": {with(`'{{ if and .Values.none .Values.none.a (.Capabilities.APIVersions.Has "a") }}westeurope{{ end }}'`, nil), denied, 1, ""},
		"another template":  {with("''", files{"chart/templates/b.yaml": "{{ if .Values.subscription }}{{ end }}"}), denied, 1, ""},
	})
}
