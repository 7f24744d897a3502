package check

import (
	"strings"
	"testing"
)

const (
	argoFile     = "argo/app.yaml"
	argoChart    = "  source:\n    repoURL: https://git.invalid/fleet\n    path: chart\n    helm:\n"
	argoWrong    = "@deny subscription-id-malformed in Application argocd/"
	argoBlank    = "@deny subscription-id-missing in Application argocd/"
	argoDoubted  = "@warn subscription-id-missing in Application argocd/"
	anyClusters  = "[{clusters: {}}]"
	argoNotWhole = "is not known in full"
)

// goSet returns an ApplicationSet of Go templates.
func goSet(generators, spec, patch string) string {
	text := "  goTemplate: true\n  generators: " + generators + " " + here + "\n  template:\n    metadata: {name: shop}\n    spec:\n" + indent(spec, 4)
	if patch != "" {
		text += "  templatePatch: | " + here + "\n" + indent(patch, 4)
	}
	return application("ApplicationSet", text)
}

func TestApplicationSetTemplates(t *testing.T) {
	const (
		known   = "{list: {elements: [{id: " + subscription + ", wrong: none, text: 'a: [" + subscription + "]', names: [none]}]}}"
		listed  = "[" + known + "]"
		mixed   = "[{matrix: {generators: [" + known + ", {clusters: {}}]}}]"
		refused = "@error: ApplicationSet argocd/shop makes no Application: "
		start   = "spec:\n  source:\n    helm:\n      valuesObject:\n"
	)
	values := func(generators, text string) files {
		return files{argoFile: goSet(generators, argoChart+"      values: |\n"+indent(text, 8), "")}
	}
	parameter := func(generators, text string) files {
		return files{argoFile: goSet(generators, argoChart+"      parameters: [{name: subscription, value: '"+text+"'}] "+here, "")}
	}
	patched := func(generators, patch string) files { return files{argoFile: goSet(generators, argoChart, patch)} }
	merged := func(base, override string) string {
		return "[{merge: {mergeKeys: [name], generators: [" + base + ", " + override + "]}}]"
	}
	blank, doubted, wrong := []string{argoBlank}, []string{argoDoubted}, []string{argoWrong}
	older := goSet(merged("{clusters: {values: {id: ''}}}", "{list: {elements: [{name: a, values.id: "+subscription+"}]}}"),
		argoChart+"      parameters: [{name: subscription, value: '{{values.id}}'}]", "")
	checkRepositories(t, shopChart(t), map[string]repository{
		"an unknown if":           {values(anyClusters, "{{- if .a }}\nsubscription: {{ .a }}\n{{- end }}"), doubted, 1, argoNotWhole},
		"an unknown range":        {values(mixed, "subscription: {{ .id }}\ntags:\n{{- range $k, $v := .a }}\n  {{ $k }}: {{ $v }}\n{{- end }}"), nil, 1, argoNotWhole},
		"unknown lines":           {values(anyClusters, "a: b\n{{ .metadata.annotations.values }}"), doubted, 1, argoNotWhole},
		"all parameters":          {values(mixed, "{{ toYaml . }}"), doubted, 1, argoNotWhole},
		"an unknown in a list":    {values(anyClusters, "zones: [{{ .a }}]"), doubted, 1, argoNotWhole},
		"a known if":              {values(mixed, "{{- if .id }}\nother: {{ .a }}\n{{- end }}"), blank, 1, ""},
		"a known range":           {parameter(mixed, "{{ range .names }}{{ . }}{{ end }}"), wrong, 1, ""},
		"a known key":             {parameter(mixed, `{{ $a := .a }}{{ $b := index . "wrong" }}{{ $b }}`), wrong, 1, ""},
		"an unknown choice":       {parameter(mixed, "{{ if .a }}{{ .id }}{{ else }}none{{ end }}"), nil, 1, ""},
		"a variable that it sets": {parameter(mixed, `{{ $id := "" }}{{ if .a }}{{ $id = .id }}{{ end }}{{ $id }}`), nil, 1, ""},
		"a choice by a value":     {parameter("[{clusters: {values: {a: '{{ .name }}'}}}]", `{{ if eq .values.a "b" }}`+subscription+"{{ end }}"), nil, 1, ""},
		"an unknown fallback":     {parameter(anyClusters, `{{ dig "a" "b" "none" . }}`), nil, 1, ""},
		"a known fallback":        {parameter(listed, `{{ dig "a" "b" "none" . }}`), wrong, 1, ""},
		"YAML in a parameter":     {parameter(listed, `{{ (fromYaml .text).a | toYaml | fromYamlArray | first }}x`), wrong, 1, ""},
		"a slug":                  {parameter(listed, `{{ printf "%s_b" .id | upper | slugify 37 }}`), nil, 1, ""},
		"a slug that is cut":      {parameter(listed, `{{ printf "%s_b" .id | slugify 35 false }}`), wrong, 1, ""},
		"a list after clusters":   {parameter("[{matrix: {generators: [{clusters: {}}, {list: {elements: [{id: '{{ .a }}'}]}}]}}]", "{{ .id }}"), nil, 1, ""},

		"a default that may be overridden": {parameter(merged("{clusters: {values: {id: ''}}}", "{list: {elements: [{name: a, values: {id: b}}]}}"), "{{ .values.id }}"), nil, 1, ""},
		"a default that clusters override": {parameter(merged("{list: {elements: [{name: a, values: {id: ''}}]}}", "{clusters: {values: {id: b}}}"), "{{ .values.id }}"), nil, 1, ""},
		"a default that a plugin may":      {parameter(merged("{list: {elements: [{name: a, id: ''}]}}", "{plugin: {}}"), "{{ .id }}"), doubted, 1, ""},
		"a default that stays":             {parameter(merged("{clusters: {values: {id: none}}}", "{list: {elements: [{name: a, b: c}]}}"), "{{ .values.id }}"), wrong, 1, ""},
		"a default in the older style":     {files{argoFile: strings.Replace(older, "goTemplate: true", "goTemplate: false", 1)}, nil, 1, ""},

		"a patch with an unknown if":    {patched(anyClusters, start+"        {{- if .a }}\n        subscription: {{ .a }}\n        {{- end }}"), doubted, 1, argoNotWhole},
		"a patch that loses its lines":  {patched(anyClusters, "spec:\n  source:\n  {{- if .a }}\n    helm: {}\n  {{- end }}"), doubted, 1, argoNotWhole},
		"a patch with an unknown value": {patched(anyClusters, start+"        {subscription: {{ .a }} }"), nil, 1, ""},
		"a patch with a wrong value":    {patched(mixed, start+"        subscription: {{ .wrong }}"), wrong, 1, ""},
		"a patch of the sync policy":    {patched(anyClusters, "spec:\n{{- if .a }}\n  syncPolicy: {}\n{{- end }}"), blank, 1, ""},

		"a missing end":            {patched(listed, start+"{{ if .id }}"), []string{argoDoubted, refused + "line 6 of this Go template does not parse"}, 1, ""},
		"a missing dot":            {parameter(listed, "{{ id }}"), []string{refused + `line 1 of this Go template does not parse: function "id" not defined; write .id`}, 1, ""},
		"a patch that is not YAML": {patched(listed, start+"        a: b: {{ .id }}"), []string{argoDoubted, refused + "in line 5 of the filled templatePatch"}, 1, ""},
	})

	checkRepositories(t, files{"fleet/a/shop.yaml": shopWith(t), "other/a/map.yaml": configMap("a", "  b: c")}, map[string]repository{
		"a path in the older style": {files{argoFile: goSet("[{git: {directories: [{path: 'fleet/*'}]}}]", "  source: {path: '{{path}}'} "+here, "")}, []string{refused}, 1, ""},
		"another project's fault":   {files{argoFile: goSet("[{git: {directories: [{path: 'other/*'}]}}]", "  source: {path: '{{path}}'}", "")}, nil, 1, "skipped"},
		"an unknown kustomize patch": {files{
			"fleet/a/shop.yaml": shopWith(t, ": "+subscription, ": '' "+here), "fleet/a/kustomization.yaml": "resources: [shop.yaml]",
			argoFile: goSet(anyClusters, "  source:\n    path: fleet/a\n    kustomize:\n      patches:\n      - target: {kind: AzureCluster}\n        patch: |\n"+
				"          {{- if .a }}\n          - {op: add, path: /spec/subscriptionID, value: '{{ .a }}'}\n          {{- end }}", ""),
		}, doubted, 1, argoNotWhole},
	})
}
