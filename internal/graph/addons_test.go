package graph

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/regovalue"
)

func TestEachRouteToACluster(t *testing.T) {
	cluster := object(t, "Cluster", "shop", `metadata: {labels: {cni: calico}}`)
	for _, c := range []struct{ kind, rest, want string }{
		{"HelmChartProxy", `spec: {chartName: cilium, version: 1.2.3, clusterSelector: {}}`, `"chart": "cilium"`},
		{"HelmChartProxy", `metadata: {namespace: other}, spec: {chartName: cilium, clusterSelector: {}}`, ``},
		{"ClusterResourceSet", `spec: {clusterSelector: {}, resources: [{kind: Secret, name: s}]}`, ``},
		{"ClusterResourceSet", `spec: {clusterSelector: {matchLabels: {cni: calico}}, resources: [{kind: Secret, name: s}]}`, `"unknown": true`},
		{"ClusterResourceSet", `spec: {clusterSelector: {matchLabels: {cni: calico}}, resources: [{kind: ConfigMap, name: absent}]}`, `"unknown": true`},
		{"ClusterProfile", `spec: {clusterSelector: {matchLabels: {cni: calico}}, helmCharts: [{chartName: repo/tigera-operator}]}`, `"chart": "tigera-operator"`},
		{"Profile", `spec: {clusterRefs: [{name: shop}], policyRefs: [{name: p}]}`, `"unknown": true`},
		{"GitRepo", `metadata: {namespace: fleet-default}, spec: {targets: [{clusterName: shop}]}`, `"unknown": true`},
		{"GitRepo", `metadata: {namespace: fleet-local}, spec: {targets: [{clusterSelector: {}}]}`, ``},
		{"HelmOp", `spec: {helm: {chart: cilium}, targets: [{clusterSelector: {matchLabels: {cni: calico}}}]}`, `"chart": "cilium"`},
		{"HelmRelease", `spec: {kubeConfig: {secretRef: {name: shop-kubeconfig}}, chart: {spec: {chart: cilium}}}`, `"chart": "cilium"`},
		{"HelmRelease", `spec: {chart: {spec: {chart: cilium}}}`, ``},
		{"Kustomization", `spec: {kubeConfig: {secretRef: {name: shop-kubeconfig}}}`, `"unknown": true`},
	} {
		got := New().Overlay(object(t, c.kind, "addon", c.rest)).Addons(cluster).String()
		if !strings.Contains(got, c.want) || c.want == "" && got != "[]" {
			t.Errorf("%s {%s}: %s, want %s", c.kind, c.rest, got, c.want)
		}
	}
}

func TestAVariableForAWholeSelectorOrListIsUnknown(t *testing.T) {
	cluster := object(t, "Cluster", "shop", `metadata: {labels: {cni: calico}}`)
	for _, spec := range []string{
		`clusterSelector: "${X}"`, `clusterSelector: {matchLabels: "${X}"}`, `clusterSelector: {matchLabels: {cni: calico}}, resources: "${X}"`,
	} {
		set := object(t, "ClusterResourceSet", "set", "spec: {"+spec+"}", Options{Template: true, Validate: true})
		if got := New().Overlay(set).Addons(cluster).String(); !strings.Contains(got, `"unknown": true`) {
			t.Errorf("%s: %s", spec, got)
		}
	}
}

func FuzzAddons(f *testing.F) {
	for _, seed := range []string{
		"a:{{ range .B }}\n- {{ . }}{{ end }}", "kind: Pod\nspec: {containers: [{image: cni}]}",
		`{{define "a"}}{{template "a"}}{{end}}`, "a: &a [*a]", "[[]]", "a: .nan",
	} {
		f.Add(seed)
	}
	cluster := object(f, "Cluster", "shop", `metadata: {labels: {a: b}}`)
	set := object(f, "ClusterResourceSet", "set", `spec: {clusterSelector: {matchLabels: {a: b}}, resources: [{kind: ConfigMap, name: c}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		g := New().Overlay(set,
			NewObject(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "c"}, "data": map[string]any{"a": text}}, Options{}),
			NewObject(map[string]any{"apiVersion": "addons.cluster.x-k8s.io/v1alpha1", "kind": "HelmChartProxy", "spec": map[string]any{"chartName": "c", "valuesTemplate": text}}, Options{}))
		installs := regovalue.ToGo(g.Addons(cluster).Value).([]any)
		if _, err := json.Marshal(installs); err != nil || len(installs) != 2 {
			t.Errorf("%d installs, %v", len(installs), err)
		}
	})
}
