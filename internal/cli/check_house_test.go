package cli

import (
	"strings"
	"testing"
)

func TestAHouseRuleIsNotSkippedInSilence(t *testing.T) {
	class := example(t, "../../test/e2e/testdata/class.yaml")
	const pool = `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePool, metadata: {name: a}, spec: {resources: [
  {apiVersion: containerservice.azure.com/v1api20240901, kind: ManagedClustersAgentPool, metadata: {name: first}, spec: {}}]}}`
	excepting := func(name string) string {
		return "{apiVersion: capz-guard.dev/v1, kind: Settings, exceptions: [{rule: house, kind: ManagedClustersAgentPool, name: " + name + ", reason: a}]}"
	}
	const denied, unseen, labelled = "[house]", "reads the labels of a Namespace", `input.namespace.labels.stage == "prod"`
	for name, c := range map[string]struct{ kinds, body, objects, settings, want, not string }{
		"a class's template":     {"AzureClusterTemplate", "true", class, "", "AzureClusterTemplate/small  [house]", ""},
		"with what it renders":   {"AzureClusterTemplate, AzureCluster", "not input.object.spec.subscriptionID", class, "", "", denied},
		"a Namespace unseen":     {"Cluster", labelled, class, "", unseen, denied},
		"a Namespace seen":       {"Cluster", labelled, class + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {stage: prod}}}", "", denied, unseen},
		"its resource excepted":  {"AzureASOManagedMachinePool", "true", pool, excepting("first"), "", denied},
		"another one's excepted": {"AzureASOManagedMachinePool", "true", pool, excepting("second"), denied, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			files := map[string]string{"a.yaml": c.objects, "rules/house/rule.rego": "# METADATA\n# title: T\n# custom: {kinds: [" + c.kinds + "]}\npackage rules.custom.house\n" +
				`findings contains {"message": "no", "path": ["spec", "resources", 0, "spec"]} if ` + c.body}
			if c.settings != "" {
				files["capz-guard.yaml"] = c.settings
			}
			repository{t}.write(files)
			status, text := runCheck("a.yaml --policy rules")
			if status == 2 || !strings.Contains(text, c.want) || c.not != "" && strings.Contains(text, c.not) {
				t.Errorf("want %q and no %q in:\n%s", c.want, c.not, text)
			}
		})
	}
}
