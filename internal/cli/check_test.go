package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/report"
)

const checkedCluster = `apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: westeurope
  identityRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterIdentity, name: id}
  subscriptionID: "${SUBSCRIPTION}"
`

// writeCheckFiles fills a new working directory. Its custom rule keeps the tests apart from the
// built-in rules on missing objects.
func writeCheckFiles(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"shop.yaml":   checkedCluster,
		"broken.yaml": "kind: Cluster\n\tx: 1\n",
		"id.yaml": `apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: id}
spec: {type: WorkloadIdentity, allowedNamespaces: {}, clientID: 2c4e6a80-1b3d-4f57-9a2c-4e6f8a0b2d4f, tenantID: 8a1b7c2d-3e4f-4a5b-8c6d-7e8f9a0b1c2d}
`,
		"fill.yaml": `apiVersion: capz-guard.dev/v1
kind: Settings
rules: {subscription-id-missing: {params: {default: 5f3c2a9e-7b41-4d6a-9c08-1e2d3b4a5c6f}}}
`,
		"alone.rego": `# METADATA
# title: No identity in sight
# custom: {kinds: [AzureCluster], basis: absent}
package rules.test.alone

findings contains {"message": "no identity"} if count(object.get(input.cluster, "AzureClusterIdentity", [])) == 0
`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCheck(t *testing.T) {
	writeCheckFiles(t)
	t.Setenv("SUBSCRIPTION", "5f3c2a9e-7b41-4d6a-9c08-1e2d3b4a5c6f")
	for _, c := range []struct {
		args        string
		status      int
		want, avoid string
	}{
		{"shop.yaml --env --var SUBSCRIPTION=", 1, "shop.yaml:8:3  deny  AzureCluster/shop  [subscription-id-missing]", "\x1b"},
		{"- broken.yaml --var SUBSCRIPTION= -n fleet -o json", 2, `"namespace": "fleet"`, "note:"},
		{"shop.yaml --var OTHER=1", 2, "shop.yaml:8: variable SUBSCRIPTION has no value", "[subscription"},
		{"shop.yaml --template --policy alone.rego", 0, "warn  AzureCluster/shop  [alone]", "[subscription"},
		{"shop.yaml --env --policy alone.rego --fail-on warn", 1, "0 denials", "[subscription"},
		{"shop.yaml --env --policy alone.rego --complete", 1, "deny  AzureCluster/shop  [alone]", "[subscription"},
		{"shop.yaml --env --policy alone.rego --with id.yaml", 0, "1 object:", "[alone]"},
		{"shop.yaml --var SUBSCRIPTION= --settings fill.yaml", 1, "[subscription-id-missing]", "error"},
		{"shop.yaml --var SUBSCRIPTION= --settings fill.yaml --admission", 0, "0 denials", "[subscription"},
		{"", 2, "name a file or a folder", "object"},
		{"shop.yaml -o yaml", 2, "--output takes one of", "object"},
		{"shop.yaml --fail-on never", 2, "--fail-on takes", "object"},
		{"shop.yaml --var hunter2", 2, "NAME=value", "hunter2"},
		{"shop.yaml --context prod", 2, "need --live", "object"},
	} {
		var out strings.Builder
		status := Main(strings.Fields("check "+c.args), strings.NewReader(checkedCluster), &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) || strings.Contains(out.String(), c.avoid) {
			t.Errorf("check %s: status %d, want %d with %q and without %q:\n%s", c.args, status, c.status, c.want, c.avoid, &out)
		}
	}
}

func TestCheckShowsNoSecret(t *testing.T) {
	cluster, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(checkedCluster, "${SUBSCRIPTION}", "")))
	if err != nil {
		t.Fatal(err)
	}
	input := `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a"},"stringData":{"a":"hunter2"}}` + string(cluster) +
		"\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: b}\nstringData:\n  a: *hunter2\n"
	for _, format := range []string{"text", "json"} { // The other formats hold no more than JSON does.
		var out strings.Builder
		status := Main([]string{"check", "-", "-o", format}, strings.NewReader(input), &out, &out)
		if status != 2 || strings.Contains(out.String(), "hunter2") || !strings.Contains(out.String(), "subscription-id-missing") {
			t.Errorf("status %d:\n%s", status, &out)
		}
		var decoded struct{ Errors []report.Message }
		if format == "json" && (json.Unmarshal([]byte(out.String()), &decoded) != nil || len(decoded.Errors) != 1 || decoded.Errors[0].Line != 7) {
			t.Errorf("want one error, on line 7:\n%s", &out)
		}
	}
}

// The action's script runs here with a program that prints its arguments, which check must accept.
func TestActionPassesInputsAsText(t *testing.T) {
	text, err := os.ReadFile("../../action.yml")
	if err != nil {
		t.Fatal(err)
	}
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal(text, &action); err != nil {
		t.Fatal(err)
	}
	script, folder := action.Runs.Steps[len(action.Runs.Steps)-1].Run, t.TempDir()
	if strings.Contains(script, "${{") {
		t.Error("the script holds an expression, which GitHub would paste into it")
	}
	if err := os.WriteFile(filepath.Join(folder, "capz-guard"), []byte("#!/bin/sh\nprintf '%s\\n' \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	bash := exec.CommandContext(t.Context(), "bash", "-c", script)
	bash.Env = []string{
		"RUNNER_TEMP=" + folder, "INPUT_PATHS=my clusters\n-$(date) *\n", "INPUT_WITH=addons", "INPUT_SETTINGS=s.yaml", "INPUT_POLICY=", "INPUT_VARS=A=b c",
		"INPUT_COMPLETE=true", "INPUT_TEMPLATE=false", "INPUT_FAIL_ON=warn", "INPUT_FORMAT=github", "INPUT_OUTPUT_FILE=", "INPUT_BASE=",
	}
	out, err := bash.CombinedOutput()
	const want = "check|--output=github|--fail-on=warn|--complete=true|--template=false|--with=addons|--settings=s.yaml|--var=A=b c|--|my clusters|-$(date) *"
	if got := strings.ReplaceAll(strings.TrimSpace(string(out)), "\n", "|"); err != nil || got != want {
		t.Fatalf("got %s (%v), want %s", got, err, want)
	}
	if err := newCheckCommand().ParseFlags(strings.Split(want, "|")); err != nil {
		t.Error(err)
	}
}
