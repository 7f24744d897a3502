package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// runLine runs a command, and fails the test unless it has that status and its output holds each text.
func runLine(t *testing.T, status int, args []string, want ...string) string {
	t.Helper()
	var output strings.Builder
	got := Main(args, strings.NewReader(""), &output, &output)
	for _, text := range want {
		if !strings.Contains(output.String(), text) {
			t.Errorf("%v: the output lacks %q:\n%s", args, text, &output)
		}
	}
	if got != status {
		t.Errorf("%v: status %d, want %d:\n%s", args, got, status, &output)
	}
	return output.String()
}

func replaceIn(t *testing.T, file, old, text string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, []byte(strings.ReplaceAll(string(data), old, text)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestPolicyNewThenTest(t *testing.T) {
	t.Chdir(t.TempDir())
	line := strings.Fields
	runLine(t, 2, line("policy test"), "no test and no example")
	runLine(t, 0, line("policy new mine --dir rules"))
	runLine(t, 2, line("policy new mine --dir rules"), "exists")
	runLine(t, 2, line("policy new cni-missing"), "built-in")
	runLine(t, 2, line("policy new ../Mine"), "no rule id")
	for _, dir := range []string{"", "rules", "./rules/mine/"} {
		runLine(t, 0, line("policy test --coverage 100 "+dir), "4 passed, 0 failed")
	}
	runLine(t, 0, line("explain mine --policy rules"), "The rule must find something here")

	replaceIn(t, "rules/mine/rule.rego", "not input.object.spec.additionalTags.owner", "print(\"seen\")\n\tinput.object.spec.additionalTags.owner")
	runLine(t, 1, line("policy test"), "seen", "bad.yaml: breaks mine", "the rule finds nothing", "rule_test.rego:5", "0 passed, 4 failed")
	replaceIn(t, "rules/mine/rule.rego", "additionalTags.owner", "subscriptionId")
	runLine(t, 2, line("policy test"), "rules/mine/rule.rego:15", `did you mean "subscriptionID"`)
}

func TestRivalFillsAreAnErrorInCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, id := range []string{"one", "two"} {
		runLine(t, 0, []string{"policy", "new", id})
		replaceIn(t, id+"/rule.rego", `"path": [`, `"fill": [{"path": ["spec", "additionalTags", "owner"], "value": "`+id+`"}], "path": [`)
	}
	for _, command := range []string{"check", "check --admission", "fix"} {
		runLine(t, 2, strings.Fields(command+" --policy . one/bad.yaml"), "rules one and two fill spec.additionalTags.owner")
	}
}

func TestExamplePolicies(t *testing.T) {
	runLine(t, 0, strings.Fields("policy test ../../examples/policies --coverage 100"), " 0 failed")
}

func TestPolicyInput(t *testing.T) {
	const command = "policy input ../../examples/clusters/correct.yaml "
	var input struct {
		Object  struct{ Kind string }
		Cluster map[string][]struct{ Kind string }
		Addons  []struct{ Chart string }
		Params  struct{ Max int }
	}
	output := runLine(t, 0, strings.Fields(command+"--object machinedeployment --policy ../../examples/policies --rule replica-quota"))
	if err := json.Unmarshal([]byte(output), &input); err != nil {
		t.Fatal(err)
	}
	if input.Object.Kind != "MachineDeployment" || len(input.Cluster["AzureCluster"]) != 1 || len(input.Addons) != 2 || input.Params.Max != 20 {
		t.Errorf("%+v", input)
	}
	runLine(t, 2, strings.Fields(command+"--object MachinePool"), "the files hold", "AzureCluster/shop")
}

func TestExplain(t *testing.T) {
	runLine(t, 0, []string{"explain"}, "cni-missing", "Subscription is not set")
	runLine(t, 0, []string{"explain", "image-os-mismatch"}, "## Bad", "## Good", "osType: Windows")
	runLine(t, 0, []string{"explain", "cni-not-ready"}, "Stage: cni", "cni-missing", "## Bad")
	runLine(t, 1, []string{"explain", "cni-mising"}, `did you mean "cni-missing"`)
	for text, want := range map[string][]string{
		"could not find a JWS signature in the cluster-info ConfigMap":   {"static-bootstrap-token:", "vmss-external-scaling-stale-token:"},
		"OSProvisioningClientError":                                      {"image-not-allowed:"},
		"kubelet[812]: NetworkReady=false: CNI plugin\n not initialized": {"cni-missing:", "cni-label-unmatched:"},
		"denied the request: [ccm-missing] the kubelets wait":            {"# ccm-missing"},
		"dial tcp: lookup login.microsoftonline.com: no such host":       {"azure-unreachable:", "found by: capz-guard diagnose"},

		`admission webhook "validate.capz-guard.dev" denied the request: [cost-tag] no tag`:          {"cost-tag is no built-in rule"},
		`admission webhook "validate.capz-guard.dev" denied the request: capz-guard is busy`:         {"apply again"},
		`failed calling webhook "validate.capz-guard.dev": context deadline exceeded`:                {"could not reach capz-guard"},
		`failed calling webhook "default.azurecluster.infrastructure.cluster.x-k8s.io": EOF`:         {"a provider's"},
		"VMs and VM Scale Set Instances using an ephemeral OS disk support only Readonly caching":    {"os-disk:"},
		`invalid argument "KMSv2=true" for "--feature-gates" flag: unrecognized feature gate: KMSv2`: {"feature-gate-invalid:"},
	} {
		runLine(t, 0, []string{"explain", text}, want...)
	}
}
