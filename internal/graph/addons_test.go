package graph

import (
	"encoding/json"
	"slices"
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
		{"HelmRelease", `spec: {kubeConfig: {secretRef: {name: shop-kubeconfig-user}}, chart: {spec: {chart: cilium}}}`, `"chart": "cilium"`},
		{"HelmRelease", `spec: {kubeConfig: {secretRef: {name: other-kubeconfig}}, chart: {spec: {chart: cilium}}}`, ``},
		{"HelmRelease", `spec: {chart: {spec: {chart: cilium}}}`, ``},
		{"Kustomization", `spec: {kubeConfig: {secretRef: {name: shop-kubeconfig}}}`, `"unknown": true`},
	} {
		got := New().Overlay(object(t, c.kind, "addon", c.rest)).Addons(cluster).String()
		if !strings.Contains(got, c.want) || c.want == "" && got != "[]" {
			t.Errorf("%s {%s}: %s, want %s", c.kind, c.rest, got, c.want)
		}
	}
}

func TestSelectorsMeetTheLabelsThatComeLater(t *testing.T) {
	plain := object(t, "Cluster", "plain", `metadata: {labels: {kustomize.toolkit.fluxcd.io/name: lab}}`)
	classy := object(t, "Cluster", "classy", `spec: {topology: {classRef: {name: standard}}}`)
	for _, c := range []struct{ kind, selector, want string }{
		{"HelmChartProxy", `matchLabels: {cluster.x-k8s.io/cluster-name: classy}`, "Cluster/classy"},
		{"HelmChartProxy", `matchLabels: {cluster.x-k8s.io/cluster-name: plain}`, ""},
		{"HelmChartProxy", `matchLabels: {topology.cluster.x-k8s.io/owned: ""}`, "Cluster/classy"},
		{"HelmChartProxy", `matchExpressions: [{key: topology.cluster.x-k8s.io/owned, operator: DoesNotExist}]`, "Cluster/plain"},
		{"HelmChartProxy", `matchLabels: {kustomize.toolkit.fluxcd.io/name: prod}`, "Cluster/classy"},
		{"HelmChartProxy", `matchLabels: {app.kubernetes.io/managed-by: Helm, tier: gold}`, ""},
		{"HelmChartProxy", `matchLabels: {clusterclass-name.fleet.addons.cluster.x-k8s.io: standard}`, ""},
		{"ClusterProfile", `matchLabels: {sveltos-agent: present}`, "Cluster/classy Cluster/plain"},
		{"HelmOp", `matchLabels: {clusterclass-name.fleet.addons.cluster.x-k8s.io: standard}`, "Cluster/classy"},
		{"HelmOp", `matchLabels: {clusterclass-namespace.fleet.addons.cluster.x-k8s.io: other}`, ""},
		{"HelmOp", `matchLabels: {management.cattle.io/cluster-display-name: plain}`, "Cluster/plain"},
	} {
		selector := "clusterSelector: {" + c.selector + "}"
		o := object(t, c.kind, "addon", "spec: {"+selector+", targets: [{"+selector+"}]}")
		g := New().Overlay(plain, classy, o)
		served := slices.DeleteFunc([]*Object{classy, plain}, func(cluster *Object) bool { return g.Addons(cluster).String() == "[]" })
		if got, affected := names(served), names(g.Affected(o)); got != c.want || affected != c.want {
			t.Errorf("%s {%s} serves %q and affects %q, want %q", c.kind, c.selector, got, affected, c.want)
		}
	}
}

func TestAChartThatOnlyMayApplyShowsJustItsName(t *testing.T) {
	cluster := object(t, "Cluster", "shop", ``)
	const helm, flux = `helm: {chart: cilium, version: 1.2.3, values: {mtu: 1}}`, `chart: {spec: {chart: cilium, version: 1.2.3}}, values: {mtu: 1}`
	for _, c := range []struct{ kind, spec string }{
		{"HelmOp", helm + `, targets: [{clusterGroup: edge}]`},
		{"HelmOp", helm + `, targets: [{clusterGroupSelector: {}}]`},
		{"Bundle", helm + `, targets: [{clusterName: shop, helm: {values: {mtu: 2}}}]`},
		{"GitRepo", helm},
		{"Profile", `setRefs: [active], helmCharts: [{chartName: cilium, chartVersion: 1.2.3, values: "mtu: 1"}]`},
		{"HelmRelease", flux + `, kubeConfig: {secretRef: {name: admin}}`},
		{"HelmRelease", flux + `, kubeConfig: {configMapRef: {name: aks}}`},
	} {
		got := New().Overlay(object(t, c.kind, "addon", "spec: {"+c.spec+"}")).Addons(cluster).String()
		if !strings.Contains(got, `"chart": "cilium"`) || strings.Contains(got, "1.2.3") || strings.Contains(got, "mtu") {
			t.Errorf("%s {%s}: %s", c.kind, c.spec, got)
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

func TestAnAddonThatSelectsOnlyInAnotherNamespaceIsStray(t *testing.T) {
	file := Options{FromFile: true}
	const labelled = `metadata: {labels: {ingress: nginx}}`
	cluster := object(t, "Cluster", "shop", labelled, file)
	proxy := object(t, "HelmChartProxy", "ingress", `metadata: {namespace: addons}, spec: {clusterSelector: {matchLabels: {ingress: nginx}}}`, file)
	g := New().Overlay(cluster, proxy)
	if got := g.StrayAddons(cluster); got == nil || !strings.Contains(got.String(), `"namespace": "addons"`) {
		t.Errorf("the strays are %v", got)
	}
	if got := g.StrayAddons(object(t, "Cluster", "shop", labelled)); got != nil {
		t.Errorf("a stored Cluster learns of %v", got)
	}
	if got := g.Overlay(object(t, "Cluster", "own", labelled, Options{Namespace: "addons"})).StrayAddons(cluster); got != nil {
		t.Errorf("%v has a Cluster of its own", got)
	}
}
