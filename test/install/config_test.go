package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/test/cluster"
)

const chart = "../../config/chart"

// kustomize renders config/default with some overlays, as a user's own kustomization does.
func kustomize(t *testing.T, extra string, overlays ...string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "config"), os.DirFS("../../config")))
	kustomization := extra + "\nresources: [config/default]\ncomponents:\n"
	for _, overlay := range overlays {
		kustomization += "- config/overlays/" + overlay + "\n"
	}
	must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600))
	return tool(t, mgmt.KubectlPath(), "kustomize", dir)
}

// helm renders a chart with some values.
func helm(t *testing.T, folder, values string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "values.yaml")
	must(t, os.WriteFile(file, []byte(values), 0o600))
	return tool(t, "helm", "template", folder, "--kube-version=1.34.0", "--namespace", cluster.GuardNamespace, "--values", file)
}

func byName(t *testing.T, manifest string) map[string]map[string]any {
	t.Helper()
	objects, err := cluster.Decode(manifest)
	must(t, err)
	all := map[string]map[string]any{}
	for _, o := range objects {
		all[o.GetKind()+"/"+o.GetName()] = o.Object
	}
	return all
}

func TestChartMatchesKustomize(t *testing.T) {
	const clientID = `patches:
- patch: '{apiVersion: v1, kind: ServiceAccount, metadata: {name: capz-guard, namespace: capz-guard-system, annotations: {azure.workload.identity/client-id: abc}}}'`
	const warnSettings = `patches:
- patch: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: capz-guard-settings, namespace: capz-guard-system},
      data: {settings.yaml: "apiVersion: capz-guard.dev/v1\nkind: Settings\nmode: warn\n"}}`
	for _, c := range []struct{ values, extra, overlays string }{
		{},
		{"certManager=true", "", "cert-manager"},
		{"readSecrets=true", "", "read-secrets"},
		{"azureClientID=abc", clientID, "azure"},
		{"monitoring=true", "", "monitoring"},
		{"settings.mode=warn", warnSettings, "warn"},
		{
			"certManager=true,readSecrets=true,azureClientID=abc,monitoring=true,image=registry.example/guard:1",
			clientID + "\nimages: [{name: capz-guard, newName: registry.example/guard, newTag: '1'}]", "cert-manager read-secrets azure monitoring",
		},
	} {
		t.Run(c.overlays, func(t *testing.T) {
			tool(t, "helm", "lint", "--strict", chart, "--set", c.values)
			got := byName(t, tool(t, "helm", "template", chart, "--kube-version=1.34.0", "--namespace", cluster.GuardNamespace, "--set", c.values))
			want := byName(t, kustomize(t, c.extra, strings.Fields(c.overlays)...))
			delete(want, "Namespace/"+cluster.GuardNamespace) // Helm keeps its own records there, so it must exist before.
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-kustomize +chart:\n%s", diff)
			}
		})
	}
}

func TestChartTakesNamespaceAndSettings(t *testing.T) {
	manifest := tool(t, "helm", "template", chart, "--kube-version=1.34.0", "--namespace=other",
		"--set=certManager=true,readSecrets=true,monitoring=true,settings.mode=warn,settings.rules.os-disk.action=off")
	if strings.Contains(manifest, cluster.GuardNamespace) {
		t.Errorf("the chart still names %s:\n%s", cluster.GuardNamespace, manifest)
	}
	got, _, err := unstructured.NestedString(byName(t, manifest)["ConfigMap/capz-guard-settings"], "data", "settings.yaml")
	must(t, err)
	if want := "apiVersion: capz-guard.dev/v1\nkind: Settings\nmode: warn\nrules:\n  os-disk:\n    action: \"off\"\n"; got != want {
		t.Errorf("got settings\n%s\nwant\n%s", got, want)
	}
}

func TestChartWorksAsASubchartWithEveryValue(t *testing.T) {
	parent := t.TempDir()
	must(t, os.CopyFS(filepath.Join(parent, "charts", "capz-guard"), os.DirFS(chart)))
	must(t, os.WriteFile(filepath.Join(parent, "Chart.yaml"), []byte(
		"{apiVersion: v2, name: platform, version: 1.0.0, dependencies: [{name: capz-guard, version: '*', condition: capz-guard.enabled}]}"), 0o600))
	if got := byName(t, helm(t, parent, "capz-guard: {enabled: false}")); len(got) > 0 {
		t.Errorf("switched off, it renders %v", got)
	}
	values, err := os.ReadFile("testdata/values.yaml")
	must(t, err)
	manifest := helm(t, parent, string(values))
	for name, o := range byName(t, manifest) {
		metadata := &cluster.Object{Object: o}
		if labels := metadata.GetLabels(); labels["team"] != "platform" || labels["app.kubernetes.io/name"] != "capz-guard" || metadata.GetAnnotations()["owner"] != "a: b" {
			t.Errorf("%s has the metadata %v", name, o["metadata"])
		}
	}

	s, judged, other := installManifest(t, manifest), mgmt.Namespace(t), mgmt.Namespace(t)
	const pod = `{.metadata.labels.team} {.metadata.labels.tier} {.metadata.annotations.scrape} {.spec.priorityClassName} {.spec.affinity..topologyKey} ` +
		`{..env[*].name} {..volumeMounts[*].mountPath} {.spec.volumes[*].name}`
	got := s.system.MustKubectl("get", "deployment/capz-guard", "--output=jsonpath="+strings.ReplaceAll(pod, "{.", "{.spec.template.")).Stdout
	if want := "platform admission true system-cluster-critical zone POD_NAMESPACE HTTPS_PROXY /etc/capz-guard /roots settings roots"; got != want {
		t.Errorf("the pod has %q, want %q", got, want)
	}
	s.start(1, "--audit=false")
	judged.MustKubectl("label", "namespace", judged.Name, "guarded=yes")
	identity := example(t, "correct.yaml", "AzureClusterIdentity")[0]
	cluster.Eventually(t, "the house rule to be in force", refused(judged, identity, "[no-identities] said by a helper"))
	_, err = other.Create(identity)
	must(t, err)
}

func TestEveryOverlayFlagExists(t *testing.T) {
	binary, err := mgmt.Binary()
	must(t, err)
	help := tool(t, binary, "serve", "--help")
	flags := regexp.MustCompile(`(?m)^ +- (--[a-z-]+)`).FindAllStringSubmatch(kustomize(t, "", "cert-manager", "read-secrets", "azure"), -1)
	if len(flags) != 4 {
		t.Errorf("got flags %q, want the base's and one for each overlay", flags)
	}
	for _, flag := range flags {
		if !regexp.MustCompile(flag[1] + `[ []`).MatchString(help) {
			t.Errorf("serve has no flag %s", flag[1])
		}
	}
}

func TestMonitoringNamesRealMetrics(t *testing.T) {
	binary, err := mgmt.Binary()
	must(t, err)
	// A scrape would miss the metrics that have no series yet.
	program, err := os.ReadFile(binary)
	must(t, err)
	names := regexp.MustCompile(`capz_guard_\w+`).FindAllString(kustomize(t, "", "monitoring"), -1)
	if len(names) == 0 {
		t.Error("the overlay names no metric")
	}
	for _, name := range names {
		if !bytes.Contains(program, []byte(strings.TrimSuffix(name, "_bucket"))) {
			t.Errorf("capz-guard has no metric %s", name)
		}
	}
}

func TestAccountHasLeastPrivilege(t *testing.T) {
	s := install(t)
	for request, want := range map[string]string{
		"get secrets/capz-guard-tls":           "yes",
		"get secrets/other":                    "no",
		"list secrets":                         "no",
		"get secrets --namespace=default":      "no",
		"patch clusters --namespace=default":   "no",
		"update configmaps":                    "no",
		"patch " + validating:                  "yes",
		"patch " + validating + "-other":       "no",
		"create mutatingwebhookconfigurations": "no",
	} {
		args := append([]string{"auth", "can-i", "--as=system:serviceaccount:capz-guard-system:capz-guard"}, strings.Fields(request)...)
		if got := strings.TrimSpace(s.system.Kubectl(args...).Stdout); got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}

func TestAlerts(t *testing.T) {
	tool(t, "promtool", "check", "rules", "../../config/overlays/monitoring/alerts.yaml")
	tool(t, "promtool", "test", "rules", "testdata/alerts.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	content, err := os.ReadFile("../../config/overlays/monitoring/capz-guard.json")
	must(t, err)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal(content, &dashboard))
	var rules []map[string]string
	for i, panel := range dashboard.Panels {
		rules = append(rules, map[string]string{"record": fmt.Sprint("panel", i), "expr": panel.Targets[0].Expr})
	}
	content, err = yaml.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	must(t, err)
	file := filepath.Join(t.TempDir(), "rules.yaml")
	must(t, os.WriteFile(file, content, 0o600))
	tool(t, "promtool", "check", "rules", file)
}

func TestReleaseConfiguration(t *testing.T) {
	// goreleaser reads the repository's remote, which a checkout may not have.
	config := filepath.Join(mgmt.Root, ".goreleaser.yaml")
	t.Chdir(t.TempDir())
	tool(t, "git", "init", "--quiet")
	tool(t, "git", "remote", "add", "origin", "https://example.com/owner/capz-guard.git")
	tool(t, "goreleaser", "check", config)
}
