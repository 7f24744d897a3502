package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"

	"github.com/capz-guard/capz-guard/internal/azure"
	"github.com/capz-guard/capz-guard/internal/azure/azuretest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// marker is a valid number too, so that it can be mistyped as one.
const marker = "7391046285"

// quotingRules say all that they see, fail on it, and have fix change a line beside it.
const quotingRules = `# METADATA
# title: Quotes everything
# custom: {kinds: ["*"]}
package rules.custom.quotes

findings contains {"path": path, "message": sprintf("%v", [value]), "fix": json.marshal(value)} if {
	walk(input.object, [path, value])
}

findings contains {"message": json.marshal(input.cluster)}

findings contains {"message": "m", "fill": [{"path": ["spec", "added"], "value": "x"}]} if not "added" in object.keys(input.object.spec)
`

const failingRule = `# METADATA
# title: Fails on a command
# custom: {kinds: [KubeadmConfig]}
package rules.custom.fails

findings contains {"message": "m"} if time.parse_rfc3339_ns(input.object.spec.preKubeadmCommands[_])
`

// credentialFields has, by the head of an object, the specs in which @ stands for a credential.
var credentialFields = [][]string{
	{"infrastructure.cluster.x-k8s.io/v1beta1 AzureClusterIdentity", "clientSecret: @", "clientSecert: @", "password: @"},
	{
		"bootstrap.cluster.x-k8s.io/v1beta2 KubeadmConfig", "preKubeadmCommands: @", "preKubeadmCommands:\n  - @", "postKubeadmCommands:\n  - @",
		"bootCommands:\n  - @", "files: @", "files:\n  - @", "files:\n  - path: /a\n    content: @", "users:\n  - name: a\n    passwd: @",
		"ignition:\n    containerLinuxConfig:\n      additionalConfig: @", "initConfiguration:\n    bootstrapTokens:\n    - @",
		"initConfiguration:\n    bootstrapTokens:\n    - token: @", "joinConfiguration:\n    discovery:\n      bootstrapToken: @",
		"joinConfiguration:\n    discovery:\n      bootstrapToken:\n        token: @", "joinConfiguration:\n    discovery:\n      tlsBootstrapToken: @",
		"joinConfiguration:\n    discovery:\n      file:\n        kubeConfig:\n          user:\n            exec:\n              args: @",
		"clusterConfiguration:\n    apiServer:\n      extraEnvs:\n      - name: A\n        value: @",
	},
	{"controlplane.cluster.x-k8s.io/v1beta1 KubeadmControlPlane", "kubeadmConfigSpec:\n    preKubeadmCommands:\n    - @"},
	{"infrastructure.cluster.x-k8s.io/v1beta1 AzureMachine", "vmExtensions:\n  - protectedSettings: @", "vmExtensions:\n  - settings:\n      script: @"},
	{
		"infrastructure.cluster.x-k8s.io/v1beta1 AzureManagedControlPlane", "httpProxyConfig:\n    httpsProxy: @", "asoManagedClusterPatches: @",
		"extensions:\n  - configurationSettings: @", "aadProfile:\n    serverAppSecret: @",
	},
	{"infrastructure.cluster.x-k8s.io/v1beta1 AzureASOManagedControlPlane", "resources:\n  - spec:\n      windowsProfile:\n        adminPassword: @"},
	{"cluster.x-k8s.io/v1beta2 Cluster", "topology:\n    variables:\n    - name: clientSecret\n      value: @"},
	{"cluster.x-k8s.io/v1beta2 ClusterClass", "patches:\n  - definitions:\n    - jsonPatches:\n      - op: add\n        path: /spec/template/spec/files/-\n        value: @"},
	{"addons.cluster.x-k8s.io/v1alpha1 HelmChartProxy", "valuesTemplate: @"},
	{"v1 Secret", "{}\nstringData:\n  clientSecret: @", "{}\ndata: @"},
	{"v1 ConfigMap", "{}\ndata:\n  manifest: @"},
}

// mistyped are the ways to write a value. The second list is not YAML at all.
var mistyped, unreadable = []string{
	"az login -p " + marker, marker, `"` + marker + `"`, "[" + marker + "]", "{value: " + marker + "}", "[{value: p" + marker + "}]",
	"|\n                  first line\n                  login -p " + marker, "${PLANTED}", "['az login -p " + marker + "': x]",
}, []string{"*" + marker, `"` + marker, "@" + marker, "a: " + marker + ": b", "!!int a" + marker, "!" + marker + " a", "${" + marker, "!!binary '" + marker + "!'"}

func plant(ways []string) string {
	var documents []string
	for _, fields := range credentialFields {
		apiVersion, kind, _ := strings.Cut(fields[0], " ")
		for _, field := range fields[1:] {
			for _, value := range ways {
				documents = append(documents, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: o%d\n  labels: {cluster.x-k8s.io/cluster-name: c%d}\nspec:\n  %s\n",
					apiVersion, kind, len(documents), len(documents)/2, strings.Replace(field, "@", value, 1)))
			}
		}
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
	return strings.Join(documents, "---\n")
}

func writePlanted(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PLANTED", "az login -p "+marker)
	for name, text := range map[string]string{
		"planted.yaml": plant(mistyped), "commands.yaml": plant(mistyped[:1]), "unreadable.yaml": plant(unreadable), "quotes.rego": quotingRules, "fails.rego": failingRule,
		"before.yaml": strings.ReplaceAll(plant(mistyped[:1]), marker, marker+"0"),
		"dump.yaml":   strings.ReplaceAll(plant(mistyped), "\nmetadata:\n", "\nmetadata:\n  creationTimestamp: 2026-01-02T15:04:05Z\n"),
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

const plantedRules = " --policy quotes.rego --policy fails.rego"

// wantNoCredential takes a text that proves that the command did its work.
func wantNoCredential(t *testing.T, command, output, proof string) {
	t.Helper()
	if !strings.Contains(output, proof) {
		t.Errorf("%s: the output lacks %q: %.500s", command, proof, output)
	}
	for line := range strings.Lines(output) {
		if strings.Contains(line, marker) {
			t.Errorf("%s: %.400s", command, line)
		}
	}
}

func TestNoOutputHoldsACredential(t *testing.T) {
	writePlanted(t)
	commands := map[string]string{
		"check --admission --template planted.yaml unreadable.yaml": "denials",
		"fix --env planted.yaml" + plantedRules:                     "+  added: x",
		"check --env -o json planted.yaml":                          "pathSegments",
		"check commands.yaml --base before.yaml" + plantedRules:     "preKubeadmCommands",
		"check commands.yaml --base before.yaml -o json":            "effect",
		"diagnose --from dump.yaml --save saved.yaml":               "Cluster",
		"fix --env unreadable.yaml":                                 "invalid YAML",
		"policy input commands.yaml --object KubeadmControlPlane":   `"object"`,
		"policy input commands.yaml --object Cluster":               `"object"`,
	}
	for _, format := range report.Formats() {
		commands["check --env commands.yaml unreadable.yaml -o "+format+plantedRules] = "rule fails failed"
	}
	for command, proof := range commands {
		var output strings.Builder
		Main(strings.Fields(command), strings.NewReader(""), &output, &output)
		saved, _ := os.ReadFile("saved.yaml") // once diagnose has run
		wantNoCredential(t, command, output.String()+string(saved), proof)
	}
}

func TestFactsHoldNoCredential(t *testing.T) {
	writePlanted(t)
	var c factsCommand
	var output strings.Builder
	cmd := c.command()
	c.rules.azure.source = azure.Options{Credential: &azfake.TokenCredential{}, Transport: azuretest.New()}
	cmd.SetArgs(strings.Fields("--env planted.yaml unreadable.yaml" + plantedRules))
	cmd.SetOut(&output)
	cmd.SetErr(&output)
	wantNoCredential(t, "facts", fmt.Sprint(cmd.Execute(), &output), "rule fails failed")
}

func TestAnAuditHoldsNoCredential(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{})
	ns, stored := c.Namespace(t), 0
	for document := range strings.SplitSeq(plant(mistyped), "---\n") {
		objects, err := cluster.Decode(document)
		if err != nil {
			t.Fatal(err)
		}
		if objects[0].SetNamespace(ns.Name); c.Client.Create(t.Context(), objects[0]) == nil { // most break their schemas
			stored++
		}
	}
	if t.Logf("%d objects were stored", stored); stored < 40 {
		t.Error("that proves little")
	}
	writePlanted(t)
	for _, format := range report.Formats() {
		var output strings.Builder
		command := "audit --read-secrets -o " + format + plantedRules
		Main(append(strings.Fields(command), "--kubeconfig", c.Kubeconfig), nil, &output, &output)
		wantNoCredential(t, command, output.String(), "rule fails failed")
	}
}
