package check

import "testing"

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
