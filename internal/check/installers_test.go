package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/settings"
)

func TestWhatReachesAClusterMayInstallItsAddons(t *testing.T) {
	const (
		cluster = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: shop}\nspec:\n" +
			"  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}\n" +
			"  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}\n"
		application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  destination: "
		set         = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec:\n  template: {spec: {destination: {name: '{{name}}'}}}\n  generators: "
		job         = "apiVersion: batch/v1\nkind: Job\nspec:\n  template:\n    spec: "
	)
	e := builtinEngine(t)
	for other, want := range map[string]settings.Action{
		application + "{name: shop}":                                         settings.Warn,
		application + "{server: 'https://shop-1f2e.example.org:6443'}":       settings.Warn,
		application + "{name: workshop}":                                     settings.Deny,
		application + "{server: 'https://kubernetes.default.svc'}":           settings.Deny,
		set + "[{matrix: {generators: [{clusters: {}}]}}]":                   settings.Warn,
		set + "[{list: {elements: [{name: shop}]}}]":                         settings.Warn,
		set + "[{list: {elements: [{name: blog}]}}]":                         settings.Deny,
		strings.Replace(set, "{{name}}", "in-cluster", 1) + "[{git: {}}]":    settings.Deny,
		job + "{volumes: [{secret: {secretName: shop-kubeconfig}}]}":         settings.Warn,
		job + "{containers: [{args: [kubectl get secret/shop-kubeconfig]}]}": settings.Warn,
		job + "{volumes: [{secret: {secretName: old-shop-kubeconfig}}]}":     settings.Deny,
		"apiVersion: v1\nkind: ConfigMap\ndata: {secret: shop-kubeconfig}":   settings.Deny,
	} {
		tree := treeOf(files{"shop.yaml": cluster, "other.yaml": other + "\nmetadata: {name: network, namespace: tools}\n"})
		for admission, want := range map[bool]settings.Action{false: want, true: settings.Deny} {
			r, err := Load(Input{Files: tree.Read([]string{"."}, nil)}).Judge(t.Context(), e, Options{Admission: admission})
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Rule == "cni-missing" && f.Action == want }) {
				t.Errorf("as the webhook %v: cni-missing should %s beside\n%s", admission, want, other)
			}
		}
	}
}
