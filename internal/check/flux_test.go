package check

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capz-guard/capz-guard/internal/source"
)

const (
	sealed   = "ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]"
	sopsKeys = "\nsops: {mac: '" + sealed + "', version: 3.9.0}\n"
	fromVars = "  path: ./base\n  postBuild:\n    substitute: {NAME: shop}\n    substituteFrom: [{kind: ConfigMap, name: vars}]"
)

func TestEncryptedValuesAndVariablesAreUnknown(t *testing.T) {
	generated := func(deployer, input, text string) files {
		return files{
			"k/kustomization.yaml": "namespace: flux-system\nresources: [a.yaml]\nsecretGenerator: [{name: v, " + input + ", options: {disableNameSuffixHash: true}}]",
			"k/a.yaml":             deployer, "k/input": text,
		}
	}
	release := helmRelease("  valuesFrom: [{kind: Secret, name: v}]")
	checkRepositories(t, shopChart(t), map[string]repository{
		"a values file": {generated(release, "files: [values.yaml=input]", "subscription: "+sealed+sopsKeys), nil, 1, ""},
		"a plain value beside them": {
			generated(release, "files: [values.yaml=input]", "subscription: "+sealed+"\nazure: {location: ''} "+here+sopsKeys), []string{"@deny schema-invalid"}, 1, "",
		},
		"a binary file": {generated(release, "files: [values.yaml=input]", "data: "+sealed+sopsKeys), []string{"@warn subscription-id-missing"}, 1, ""},
		"inline values": {files{"a.yaml": helmRelease("  values:\n    subscription: " + sealed + sopsKeys)}, nil, 1, ""},
		"a values file of Argo CD": {files{
			"a.yaml": application("Application", "  source: {path: chart, helm: {valueFiles: [../v.yaml]}}"), "v.yaml": "subscription: " + sealed + sopsKeys,
		}, nil, 1, ""},
	})
	checkRepositories(t, files{"base/shop.yaml": template(t)}, map[string]repository{
		"an env file": {generated(
			fluxKustomization("a", "  path: base\n  postBuild: {substituteFrom: [{kind: Secret, name: v}]}"), "envs: [input]",
			"NAME=shop\nID="+sealed+"\nsops_kms__list_0__map_context__map_a-b=c\nsops_mac="+sealed,
		), nil, 1, ""},
		"inline variables": {files{"a.yaml": fluxKustomization("a", "  path: base\n  postBuild:\n    substitute:\n      NAME: shop\n      ID: "+sealed+sopsKeys)}, nil, 1, ""},
	})
}

func TestEachManagementClusterHasItsOwnSources(t *testing.T) {
	both := func(bootstrapped bool, deployers, dev, prod string) files {
		all := files{"settings/dev/a.yaml": dev, "settings/prod/a.yaml": prod}
		for _, name := range []string{"dev", "prod"} {
			all["clusters/"+name+"/a.yaml"] = deployers
			all["clusters/"+name+"/z.yaml"] = fluxKustomization("settings", "  path: settings/"+name+"\n  postBuild: {substituteFrom: [{kind: Secret, name: elsewhere}]}")
			if bootstrapped {
				all["clusters/"+name+"/flux-system/sync.yaml"] = fluxKustomization("flux-system", "  path: clusters/"+name)
			}
		}
		return all
	}
	variables, sound, wrong := fluxKustomization("a", fromVars), configMap("vars", "  ID: "+subscription), configMap("vars", "  ID: none "+here)
	denied := []string{"@deny subscription-id-malformed in Flux Kustomization flux-system/a (settings/prod/"}
	checkRepositories(t, files{"base/shop.yaml": template(t)}, map[string]repository{
		"bootstrapped":     {both(true, variables, sound, wrong), denied, 2, ""},
		"not bootstrapped": {both(false, variables, sound, wrong), denied, 2, ""},
	})
	checkRepositories(t, files{"base/shop.yaml": template(t), "shared/a.yaml": variables}, map[string]repository{
		"through a shared folder": {both(true, fluxKustomization("shared", "  path: shared"), sound, wrong), denied, 2, ""},
	})
	common := shopChart(t)
	common["shared/a.yaml"] = helmRelease("  valuesFrom: [{kind: ConfigMap, name: vars, valuesKey: ID, targetPath: subscription}]")
	checkRepositories(t, common, map[string]repository{
		"values": {
			both(true, fluxKustomization("shared", "  path: shared"), sound, wrong), []string{"@deny subscription-id-malformed in HelmRelease flux-system/shop (settings/prod/"}, 2, "",
		},
	})
}

func TestAReleasedChartOfReleasesIsNoDraft(t *testing.T) {
	checkRepositories(t, shopChart(t), map[string]repository{"an app of apps": {files{
		"all/Chart.yaml": "{apiVersion: v2, name: all, version: 1.0.0}", "all/values.yaml": "id: none " + here,
		"all/templates/a.yaml": application("Application", "  source: {path: chart, helm: {valuesObject: {subscription: {{ .Values.id }} }}}"),
		"top.yaml":             application("Application", "  source: {path: all}"),
	}, []string{"@deny subscription-id-malformed in Application argocd/shop (all/values.yaml"}, 1, ""}})
}

func TestFluxSubstitution(t *testing.T) {
	with := func(postBuild, location string) files {
		return files{"a.yaml": fluxKustomization("a", "  path: base\n  postBuild:\n    "+postBuild), "base/shop.yaml": shopWith(t, "westeurope", location)}
	}
	checkRepositories(t, files{}, map[string]repository{
		"always":          {with("substituteStrategy: Always", "${REGION:=westeurope}"), nil, 1, ""},
		"not set":         {with("substitute: {A: b}", "westeurope${ZONE}"), nil, 1, "the variable ZONE is not set"},
		"misspelt":        {with("substitute: {ZONES: b}", "westeurope${ZONE}"), nil, 1, `did you mean "ZONES"?`},
		"an invalid name": {with("substitute: {a-b: c} "+here, "westeurope"), []string{`@error: Flux Kustomization flux-system/a applies nothing, as "a-b"`}, 1, ""},
		"another project's invalid name": {
			files{"a.yaml": fluxKustomization("a", "  path: app\n  postBuild: {substitute: {a-b: c}}"), "app/a.yaml": configMap("a", "  a: b")}, nil, 0, "",
		},
	})
	for _, all := range []files{
		with("substitute: {A: ''}", "${REGION:=westeurope}${A}$${B}"), with("substituteFrom: [{kind: Secret, name: elsewhere}]", "${REGION}"),
	} {
		if notes := Load(Input{Files: treeOf(all).Read([]string{"."}, nil)}).Notes; len(notes) > 0 {
			t.Errorf("%s got the notes %v", all["a.yaml"], notes)
		}
	}
}

func TestTargetPath(t *testing.T) {
	with := func(from, inline string) files {
		return files{"a.yaml": helmRelease("  valuesFrom: ["+from+"]\n  values: "+inline) +
			configMap("v", "  id: "+subscription+"\n  region: westeurope\n  text: '{a,b\\'\n  values.yaml: 'azure: {a: b}'")}
	}
	const (
		id     = "{kind: ConfigMap, name: v, valuesKey: id, targetPath: subscription}"
		region = "{kind: ConfigMap, name: v, valuesKey: region, targetPath: azure.location}"
	)
	checkRepositories(t, shopChart(t), map[string]repository{
		"wins over inline": {with(region, "{subscription: "+subscription+", azure: {location: ''}}"), nil, 1, ""},
		"loses at the top": {with(id, "{subscription: ''} "+here), []string{"@deny subscription-id-missing"}, 1, "keeps the inline value of subscription"},
		"loses in a merged map": {
			with("{kind: ConfigMap, name: v}, "+region+", "+id, "{azure: {location: ''}} "+here), []string{"@deny schema-invalid"}, 1, "keeps the inline value of azure.location",
		},
		"literal": {with(id+", {kind: ConfigMap, name: v, valuesKey: text, targetPath: text, literal: true}", "{}"), nil, 1, ""},
	})
}

func TestMistypedPaths(t *testing.T) {
	const meant = `@error: ./fleet/shpo is not in the repository: did you mean "./fleet/shop"`
	mistyped := fluxKustomization("a", "  path: ./fleet/shpo "+here)
	from := func(branch string) files {
		source := func(name, branch string) string {
			return "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: " + name + ", namespace: flux-system}\n" +
				"spec: {url: 'https://git.invalid/fleet', ref: {branch: " + branch + "}}\n"
		}
		return files{"a.yaml": strings.Replace(mistyped, "name: flux-system}", "name: other}", 1) + source("flux-system", "main") + source("other", branch)}
	}
	checkRepositories(t, files{"fleet/shop/a.yaml": shopWith(t)}, map[string]repository{
		"a slip":                     {files{"a.yaml": mistyped}, []string{meant}, 1, ""},
		"a source of the same files": {from("main"), []string{meant}, 1, ""},
		"another branch":             {from("next"), nil, 1, "is not in the repository"},
		"beside one that is deployed": {
			files{"a.yaml": mistyped + fluxKustomization("b", "  path: ./fleet/shop")}, nil, 1, "is not in the repository",
		},
		"beside another project's": {files{"a.yaml": mistyped, "fleet/shop/a.yaml": configMap("a", "  a: b")}, nil, 0, "is not in the repository"},
		"no near name":             {files{"a.yaml": fluxKustomization("a", "  path: ./fleet/billing")}, nil, 1, "is not in the repository"},
	})
	checkRepositories(t, shopChart(t), map[string]repository{"a chart": {
		files{"a.yaml": strings.Replace(helmRelease(""), "./chart", "./chrat", 1)},
		[]string{"@warn subscription-id-missing", `error: ./chrat is not in the repository: did you mean "./chart"`}, 0, "",
	}})
}

func TestAPathThatClimbsTooFar(t *testing.T) {
	for marker, want := range map[string]int{".git/HEAD": 1, "README": 0} {
		top := t.TempDir()
		if err := os.CopyFS(top, fstest.MapFS{
			marker: {}, "base/a.yaml": {Data: []byte(shopWith(t))}, "base/kustomization.yaml": {Data: []byte("resources: [a.yaml]")},
			"prod/kustomization.yaml": {Data: []byte("resources: [../../base]")},
		}); err != nil {
			t.Fatal(err)
		}
		errs := Load(Input{Files: source.Disk().Read([]string{top}, nil)}).Errors
		if len(errs) != want || want > 0 && !strings.Contains(errs[0].Message, `did you mean "../base"`) {
			t.Errorf("with %s: got the errors %v", marker, errs)
		}
	}
}
