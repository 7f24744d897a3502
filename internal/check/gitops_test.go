package check

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/report"
)

func fluxKustomization(name, spec string) string {
	return "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name + ", namespace: flux-system}\n" +
		"spec:\n  sourceRef: {kind: GitRepository, name: flux-system}\n" + spec + "\n"
}

func configMap(name, data string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + ", namespace: flux-system}\ndata:\n" + data + "\n"
}

func indent(text string, spaces int) string {
	prefix := strings.Repeat(" ", spaces)
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

func TestFlux(t *testing.T) {
	const (
		sync      = "flux/sync.yaml"
		named     = "  path: ./clusters\n  postBuild:\n    substitute:\n      NAME: shop\n"
		sound     = named + "      ID: " + subscription + "\n"
		from      = named + "    substituteFrom: [{kind: ConfigMap, name: vars}]\n"
		malformed = "@deny subscription-id-malformed in Flux Kustomization flux-system/"
		missing   = "@deny subscription-id-missing in Flux Kustomization flux-system/"
		patch     = "  patches:\n  - target: {kind: AzureCluster}\n    patch: |\n      - op: replace\n        path: /spec/subscriptionID\n        value: none " + here
	)
	checkRepositories(t, files{"clusters/a/shop.yaml": strings.Replace(template(t), ": ${ID}", ": ${ID} "+here, 1), "clusters/values.yaml": "a: 1"}, map[string]repository{
		"variables":                {files{sync: fluxKustomization("a", sound)}, nil, 1, ""},
		"two of one folder":        {files{sync: fluxKustomization("a", sound) + fluxKustomization("b", sound+"  targetNamespace: b")}, nil, 2, ""},
		"a wrong variable":         {files{sync: fluxKustomization("a", named+"      ID: none "+here)}, []string{malformed + "a (flux/sync.yaml"}, 1, ""},
		"a variable with no value": {files{sync: fluxKustomization("a", named)}, []string{missing + "a (clusters/"}, 1, ""},
		"no substitution": {
			files{sync: fluxKustomization("a", "  path: ./clusters"), "clusters/a/shop.yaml": shopWith(t, "westeurope", "${A}${B}${C} "+here)}, []string{"@deny unsubstituted-variable"}, 1, "",
		},
		"a ConfigMap": {
			files{sync: fluxKustomization("a", from) + fluxKustomization("b", from), "vars.yaml": configMap("vars", "  ID: none "+here)},
			[]string{malformed + "a, Flux Kustomization flux-system/b (vars.yaml"}, 2, "",
		},
		"a generated ConfigMap": {files{
			sync: fluxKustomization("a", from), "vars/kustomization.yaml": "configMapGenerator: [{name: vars, envs: [.env], options: {disableNameSuffixHash: true}}]", "vars/.env": "A=b\nID=none " + here,
		}, []string{malformed + "a (vars/.env"}, 1, ""},
		"a source that is not in the files": {files{sync: fluxKustomization("a", from)}, nil, 1, ""},
		"an encrypted source":               {files{sync: fluxKustomization("a", from) + configMap("vars", "  ID: ENC[AES256_GCM,data:x]")}, nil, 1, ""},
		"a source for each management cluster": {files{
			"dev/sync.yaml": fluxKustomization("a", from), "dev/vars.yaml": configMap("vars", "  ID: "+subscription),
			"prod/sync.yaml": fluxKustomization("a", from), "prod/vars.yaml": configMap("vars", "  ID: none "+here),
		}, []string{malformed + "a (prod/vars.yaml"}, 2, ""},
		"a patch": {files{sync: fluxKustomization("a", sound+patch)}, []string{malformed + "a (flux/sync.yaml"}, 1, ""},
		"a component": {files{
			sync: fluxKustomization("a", sound+"  components: [../part]"), "part/kustomization.yaml": "kind: Component\n" + strings.ReplaceAll(patch[2:], "\n  ", "\n"),
		}, []string{malformed + "a (part/"}, 1, ""},
		"a parent that patches its child, and holds itself": {files{
			"flux/child.yaml": fluxKustomization("a", named),
			sync:              fluxKustomization("top", "  path: ./flux\n  patches:\n  - target: {name: a}\n    patch: |\n      - {op: add, path: /spec/postBuild/substitute/ID, value: none} "+here),
		}, []string{malformed + "a (flux/sync.yaml"}, 1, ""},
		"a named file": {files{"flux/kustomization.yaml": fluxKustomization("a", named)}, []string{missing + "a"}, 1, ""},
		"common labels": {files{
			sync: fluxKustomization("a", "  path: ./clusters\n  commonMetadata: {labels: {cni: calico}}"), "clusters/a/shop.yaml": shopWith(t, "    cni: calico\n", ""),
		}, nil, 1, ""},
		"an ignored file":  {files{sync: fluxKustomization("a", sound), "clusters/b.yaml": template(t), ".sourceignore": "b.yaml"}, nil, 2, ""},
		"one object twice": {files{sync: fluxKustomization("a", sound), "clusters/b.yaml": template(t)}, []string{"error: the kustomization does not build: may not add"}, 0, "${NAME}"},
		"another repository": {
			files{sync: strings.Replace(fluxKustomization("a", "  path: ./deploy"), "name: flux-system}", "name: other}", 1)}, nil, 1, "the path ./deploy is not in the repository",
		},
	})
}

func TestNoValueOfASecretIsShown(t *testing.T) {
	secret := "---\napiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\nstringData: {NAME: shop, ID: hunter2}\n" +
		"data: {values.yaml: " + base64.StdEncoding.EncodeToString([]byte("subscription: hunter2")) + "}\n"
	for _, all := range []files{
		{"c/shop.yaml": template(t), "s.yaml": secret + fluxKustomization("a", "  path: c\n  postBuild: {substituteFrom: [{kind: Secret, name: vars}]}")},
		{"s.yaml": secret + helmRelease("  valuesFrom: [{kind: Secret, name: vars}]")},
	} {
		r := run(t, builtinEngine(t), Input{Files: treeOf(shopChart(t), all).Read([]string{"."}, nil)}, Options{})
		var out strings.Builder
		if err := r.Write(&out, report.Options{Format: "text"}); err != nil || strings.Contains(out.String(), "hunter2") || !strings.Contains(out.String(), "[subscription-id-malformed]") {
			t.Errorf("%v:\n%s", err, &out)
		}
	}
}

func shopChart(t *testing.T, pairs ...string) files {
	t.Helper()
	text := strings.NewReplacer("{{", "{{`{{`}}", ": "+subscription, ": {{ .Values.subscription | quote }}", ": westeurope", ": {{ .Values.azure.location }}",
		"/"+subscription, "/{{ .Values.subscription }}").Replace(shopWith(t))
	return files{
		"chart/Chart.yaml":          "apiVersion: v2\nname: shop\nversion: 1.0.0",
		"chart/values.yaml":         "subscription: '' " + here + "\nazure:\n  location: westeurope",
		"chart/templates/shop.yaml": "{{- /* A comment\nof two lines. */ -}}\n" + strings.NewReplacer(pairs...).Replace(text),
	}
}

func helmRelease(spec string) string {
	return "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop, namespace: flux-system}\n" +
		"spec:\n  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}\n" + spec + "\n"
}

func TestHelm(t *testing.T) {
	const (
		release   = "release.yaml"
		sound     = "  values:\n    subscription: " + subscription + "\n"
		malformed = "@deny subscription-id-malformed in HelmRelease flux-system/shop ("
		blank     = "@warn subscription-id-missing in chart chart with its default values (chart/values.yaml"
	)
	changed := func(old, text string, more files) files {
		all := shopChart(t, old, text)
		for name, text := range more {
			all[name] = text
		}
		return all
	}
	released := files{release: helmRelease(sound)}
	endless := func(text string) repository {
		return repository{
			files{release: helmRelease(sound + "    again: '{{ tpl .Values.again . }}'"), "chart/templates/a.yaml": text},
			[]string{"error: the chart does not render: a template was stopped at the limit"}, 0, "shop",
		}
	}
	subchart := files{"chart/templates/shop.yaml": "", "chart/Chart.yaml": "apiVersion: v2\nname: top\nversion: 1.0.0\ndependencies: [{name: shop, version: 1.0.0, alias: sub}]"}
	for name, text := range shopChart(t) {
		subchart[strings.Replace(name, "chart/", "chart/charts/shop/", 1)] = text
	}
	subchart[release] = helmRelease("  values:\n    sub:\n      subscription: none " + here)

	checkRepositories(t, shopChart(t), map[string]repository{
		"a release":        {released, nil, 1, ""},
		"a wrong value":    {files{release: helmRelease("  values:\n    decoy: none\n    subscription: none " + here)}, []string{malformed + release}, 1, ""},
		"a missing value":  {files{release: helmRelease("")}, []string{"@deny subscription-id-missing in HelmRelease flux-system/shop (chart/values.yaml"}, 1, ""},
		"a wrong template": {changed("{{ .Values.azure.location }}", "'' "+here, released), []string{"@deny location-invalid"}, 1, ""},
		"valuesFrom": {files{
			release: helmRelease("  valuesFrom: [{kind: ConfigMap, name: v}]") + configMap("v", "  values.yaml: |\n    a: b\n    subscription: none "+here),
		}, []string{malformed + release}, 1, ""},
		"a target path": {files{
			release: helmRelease("  valuesFrom: [{kind: ConfigMap, name: v, valuesKey: id, targetPath: subscription}]") + configMap("v", "  id: none "+here),
		}, []string{malformed + release}, 1, ""},
		"generated values": {files{
			"k/kustomization.yaml": "namespace: flux-system\nresources: [r.yaml]\nconfigMapGenerator: [{name: v, files: [values.yaml=prod.yaml], options: {disableNameSuffixHash: true}}]",
			"k/r.yaml":             helmRelease("  valuesFrom: [{kind: ConfigMap, name: v}]"), "k/prod.yaml": "a: b\nsubscription: none " + here,
		}, []string{malformed + "k/prod.yaml"}, 1, ""},
		"a target path that is not in the files": {files{release: helmRelease("  valuesFrom: [{kind: Secret, name: v, targetPath: subscription}]")}, nil, 1, ""},
		"values that are not in the files": {
			files{release: helmRelease("  valuesFrom: [{kind: Secret, name: v}]\n  values:\n    azure: {location: ''} " + here)},
			[]string{"@deny schema-invalid", "@warn subscription-id-missing"}, 1, "are not in the files",
		},
		"a post-renderer": {files{
			release: helmRelease(sound + "  postRenderers:\n  - kustomize:\n      patches:\n      - target: {kind: AzureCluster}\n        patch: |\n" +
				"          - {op: add, path: /spec/subscriptionID, value: none} " + here),
		}, []string{malformed + release}, 1, ""},
		"a release that is a template": {files{release: helmRelease("  values: {subscription: $ID, azure: {location: $REGION}}")}, nil, 1, ""},
		"a subchart":                   {subchart, []string{malformed + release}, 1, ""},
		"a kustomization's chart": {files{
			"kustomization.yaml": "helmGlobals: {chartHome: .}\nhelmCharts:\n- name: chart\n  valuesInline:\n    subscription: none " + here,
		}, []string{"@deny subscription-id-malformed in overlay . (kustomization.yaml"}, 1, ""},

		"default values": {nil, []string{blank}, 0, "no release names this chart"},
		"a misspelt field, whatever the values": {
			changed("location: {{ .Values.azure.location }}", "location: westeurope\n  resourceGruop: {{ .Release.Name }} "+here, nil), []string{"@deny schema-invalid", blank}, 0, "",
		},
		"a version that is not served": {
			changed("v1beta1\nkind: AzureClusterIdentity", "v1alpha3 "+here+"\nkind: AzureClusterIdentity", nil), []string{"@deny api-version-unserved", blank}, 0, "",
		},
		"a map that values fill": {
			changed("location: {{ .Values.azure.location }}", "location: westeurope\n  additionalTags:\n    {{ .Values.tags | default list }}", nil), []string{"warn schema-invalid", blank}, 0, "",
		},
		"a required value": {changed(".Values.subscription | quote", `required "give it" .Values.subscription`, nil), nil, 0, ""},
		"defaults that give no cluster": {
			files{"chart/templates/shop.yaml": "{{ if .Values.on }}\n" + object("Cluster", "a", "a", "") + "{{ end }}"}, nil, 0, "give no cluster",
		},

		"a release that lacks a required value": {
			changed("{{ .Values.azure.location }}", `{{ required "give it" .Values.a }} `+here, released), []string{"@error: the chart does not render: give it"}, 0, "shop",
		},
		"a template that does not parse": {changed("{{ .Values.azure.location }}", "{{ nonsense }} "+here, nil), []string{"@error: the chart does not render: function"}, 0, "shop"},
		"output that is not YAML": {
			changed("{{ .Values.azure.location }}", "a: b "+here, released), []string{"warn dangling-ref", "@error: the chart does not render: its output"}, 1, "",
		},
		"a wrong line of a named template": {changed("  location: {{ .Values.azure.location }}", `  {{- include "where" . | trim | nindent 2 }}`, files{
			release: helmRelease(sound), "chart/templates/_a.tpl": "{{ define \"where\" }}\nlocation: westeurope\nresourceGruop: a " + here + "\n{{ end }}",
		}), []string{"@deny schema-invalid"}, 1, ""},
		"a wrong key among values": {changed("  location: {{ .Values.azure.location }}", "  {{- toYaml .Values.azure | nindent 2 }}", files{
			release: helmRelease(sound + "    azure:\n      networkSpek: " + here + "\n        vnet: {name: a}"),
		}), []string{"@deny schema-invalid"}, 1, ""},
		"a broken release": {files{release: helmRelease("  values: a: b " + here)}, []string{blank, "@error: invalid YAML"}, 0, ""},
		"a release in a broken kustomization": {
			files{release: helmRelease(sound), "kustomization.yaml": "resources: [release.yaml, gone.yaml] " + here}, []string{blank, "@error: the kustomization does not build"}, 0, "",
		},
		"a chart of releases": {files{
			"all/Chart.yaml": "{apiVersion: v2, name: all, version: 1.0.0}", "all/values.yaml": "id: none " + here,
			"all/templates/a.yaml": helmRelease("  values:\n    subscription: {{ .Values.id }}"),
		}, []string{"@warn subscription-id-malformed in HelmRelease flux-system/shop (all/values.yaml"}, 1, ""},
		"another project's broken chart": {files{release: helmRelease(sound), "app/Chart.yaml": "name: [", "app/templates/a.yaml": "{{ nonsense"}, nil, 1, ""},
		"a long loop":                    endless("{{ range until 2000000000 }}{{ end }}"),
		"a long text":                    endless(`{{ repeat 2000000000 "ab" }}`),
		"a short loop":                   {changed("{{ .Values.azure.location }}", "'{{ range 1 | until }}{{ range untilStep 0 2 2 }}\n{{- repeat 0 `a` }}{{ end }}{{ end }}'\n  resourceGruop: a "+here, released), []string{"deny location-invalid", "@deny schema-invalid"}, 1, ""},
		"loops in loops":                 endless("{{ range 99999 | until }}{{ range 99999 }}{{ end }}{{ end }}"),
		"a value that calls itself":      endless("{{ tpl .Values.again . }}"),
	})
}

func application(kind, spec string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: " + kind + "\nmetadata: {name: shop, namespace: argocd}\nspec:\n" + spec + "\n"
}

func TestArgoCD(t *testing.T) {
	const (
		app       = "argo/app.yaml"
		malformed = "@deny subscription-id-malformed in Application argocd/"
		chart     = "  source:\n    repoURL: https://git.invalid/fleet\n    path: chart\n    helm:\n"
	)
	set := func(generators, source string) string {
		return application("ApplicationSet", generators+"\n  template:\n    metadata: {name: '{{ .name }}'}\n    spec:\n"+indent(source, 4))
	}
	parameter := chart + "      parameters: [{name: subscription, value: '{{ .id }}'}]"
	list := "  generators:\n  - list:\n      elements:\n      - {name: a, id: " + subscription + "}\n      - name: b\n        id: none " + here
	checkRepositories(t, shopChart(t), map[string]repository{
		"a parameter": {files{app: application("Application", chart+"      parameters:\n      - name: subscription\n        value: none "+here)}, []string{malformed + "shop"}, 1, ""},
		"values":      {files{app: application("Application", chart+"      values: |\n        a: b\n        subscription: none "+here)}, []string{malformed + "shop"}, 1, ""},
		"a values file of another source": {files{
			app: application("Application", "  sources:\n  - {ref: v}\n  - {path: chart, helm: {valueFiles: [$v/prod.yaml]}}"), "prod.yaml": "subscription: none " + here,
		}, []string{malformed + "shop (prod.yaml"}, 1, ""},
		"a missing values file": {files{app: application("Application", chart+"      valueFiles: [gone.yaml] "+here)}, []string{"@error: the values file"}, 0, "shop"},
		"a list":                {files{app: set("  goTemplate: true\n"+list, parameter)}, []string{malformed + "b"}, 2, ""},
		"the older templates":   {files{app: strings.ReplaceAll(set(list, parameter), "{{ .", "{{")}, []string{malformed + "b"}, 2, ""},
		"files in Git": {files{
			app: set("  goTemplate: true\n  generators: [{git: {files: [{path: 'fleet/**/config.json'}]}}]", parameter), "fleet/a/config.json": `{"name": "a", "id": "` + subscription + `"}`,
			"fleet/b/c/config.json": "name: b\nid: none " + here,
		}, []string{malformed + "b (fleet/b/c/config.json"}, 2, ""},
		"an unknown generator": {files{app: set("  goTemplate: true\n  generators: [{clusters: {}}]", parameter)}, nil, 1, ""},
		"a matrix":             {files{app: set("  goTemplate: true\n  generators:\n  - matrix:\n"+indent(list+"\n  - clusters: {}", 4), parameter)}, []string{malformed + "b"}, 2, ""},
	})

	faulty := shopWith(t, ": "+subscription, ": none "+here)
	checkRepositories(t, files{"fleet/a/shop.yaml": faulty}, map[string]repository{
		"a folder": {files{app: application("Application", "  source: {path: fleet, directory: {recurse: true}}")}, []string{malformed + "shop"}, 1, ""},
		"the destination's namespace": {files{
			"fleet/a/shop.yaml": shopWith(t, "kind: HelmChartProxy\nmetadata:\n", "kind: HelmChartProxy\nmetadata:\n  namespace: shop\n"),
			app:                 application("Application", "  source: {path: fleet/a}\n  destination: {namespace: shop}"),
		}, nil, 1, ""},
		"a patch that mends": {files{
			"fleet/a/kustomization.yaml": "resources: [shop.yaml]",
			app: application("Application", "  source:\n    path: fleet/a\n    kustomize:\n      patches:\n      - target: {kind: AzureCluster}\n"+
				"        patch: '- {op: add, path: /spec/subscriptionID, value: "+subscription+"}'"),
		}, nil, 1, ""},
		"folders in Git": {files{
			"fleet/b/shop.yaml": shopWith(t),
			app:                 strings.ReplaceAll(set("  generators: [{git: {directories: [{path: 'fleet/*'}]}}]", "  source: {path: '{{path}}'}"), "{{ .name }}", "{{path.basename}}"),
		}, []string{malformed + "a"}, 2, ""},
		"a path that is partly known": {files{app: set("  generators: [{clusters: {}}]", "  source: {path: '{{metadata.annotations.top}}a'}")}, []string{malformed}, 1, ""},
		"a remote chart of a cluster": {files{"fleet/a/shop.yaml": "", app: application("Application", "  source: {chart: azure-managed-cluster}")}, nil, 0, "[{ argo/app.yaml 6"},
		"a remote chart": {
			files{app: application("Application", "  source: {chart: nginx}")}, []string{"@deny subscription-id-malformed in  ("}, 1, "nginx is not in the repository",
		},
	})
}

func TestSveltos(t *testing.T) {
	const profile = "---\napiVersion: config.projectsveltos.io/v1beta1\nkind: ClusterProfile\nmetadata: {name: fleet}\n" +
		"spec: {policyRefs: [{kind: ConfigMap, name: shop, namespace: flux-system}]}\n"
	holder := func(text string) string { return configMap("shop", "  shop.yaml: |\n"+indent(text, 4)) }
	templated := func(text string) string {
		return strings.Replace(holder(text), "metadata: {", "metadata: {annotations: {projectsveltos.io/template: ok}, ", 1)
	}
	faulty := shopWith(t, ": "+subscription, ": none "+here)
	checkRepositories(t, files{}, map[string]repository{
		"applied":         {files{"a.yaml": profile + holder(faulty)}, []string{"@deny subscription-id-malformed in Sveltos ClusterProfile fleet"}, 1, ""},
		"not applied":     {files{"a.yaml": holder(faulty)}, nil, 0, ""},
		"unknown values":  {files{"a.yaml": profile + templated(shopWith(t, subscription, "{{ .Cluster.metadata.uid }}"))}, nil, 1, ""},
		"unknown objects": {files{"a.yaml": profile + templated("{{ range .A }}\n"+faulty+"{{ end }}")}, nil, 0, "skipped a Sveltos template"},
	})
}

func TestTemplates(t *testing.T) {
	class := "---\napiVersion: cluster.x-k8s.io/v1beta1\nkind: ClusterClass\nmetadata: {name: '${NAME}'}\n" +
		"spec: {controlPlane: {ref: {apiVersion: a/v1, kind: B, name: c}}, infrastructure: {ref: {apiVersion: a/v1, kind: B, name: c}}}\n"
	checkRepositories(t, files{}, map[string]repository{
		"clusterctl":           {files{"a.yaml": template(t)}, nil, 1, ""},
		"envsubst":             {files{"a.yaml": strings.NewReplacer("${NAME}", "$NAME", "${ID}", "$ID").Replace(template(t))}, nil, 1, ""},
		"Backstage":            {files{"a.yaml": strings.NewReplacer("${NAME}", "${{ values.name }}", "${ID}", "${{values.id | dump}}").Replace(template(t))}, nil, 1, ""},
		"a fault in one":       {files{"a.yaml": strings.Replace(template(t), "westeurope", "'' "+here, 1)}, []string{"@deny location-invalid"}, 1, ""},
		"a forgotten variable": {files{"cluster-template.yaml": shopWith(t, "westeurope", "${REGION} "+here)}, []string{"@deny unsubstituted-variable"}, 1, ""},
		"another flavour's class": {files{
			"a.yaml": class, "b.yaml": object("Cluster", "'${NAME}'", "b", "spec: {topology: {class: '${NAME}', version: v1.34.3, variables: [{name: a, value: b}]}}"),
		}, nil, 1, ""},
		"beside an overlay of ytt's": {files{
			"a.yaml": shopWith(t, "westeurope", "''"), "b.yaml": "#@overlay/match by=overlay.all\n" + object("AzureCluster", "shop", "b", ""),
		}, []string{"warn location-invalid"}, 1, "ytt is not run"},
	})
}
