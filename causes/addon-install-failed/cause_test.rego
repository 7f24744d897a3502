package causes["addon-install-failed_test"]

import data.causes["addon-install-failed"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

release(chart, reason) := dump.item("HelmReleaseProxy", chart, {
	"metadata": {"ownerReferences": [dump.ref("HelmChartProxy", chart)]},
	"spec": {"chartName": chart},
	"status": {"conditions": [dump.condition("HelmReleaseReady", ["False", "True"][count([1 | reason == "Ready"])], reason, "no", 30)]},
})

test_a_release if found(dump.of([release("cilium", "HelmReleasePending")])) == {"HelmReleaseProxy/cilium"}

test_only_a_cni_or_a_cloud_provider_is_more_than_a_note if {
	given := dump.of([release(chart, "HelmInstallOrUpgradeFailed") | some chart in ["cloud-provider-azure", "grafana"]])
	findings := cause.findings with input as given
	{f.message | some f in findings; f.note} == {"The add-on grafana cannot be installed."}
	count(findings) == 2
}

proxy := dump.item("HelmChartProxy", "cilium", {
	"spec": {"chartName": "cilium"},
	"status": {"conditions": [dump.condition("HelmReleaseProxySpecsUpToDate", "False", "ValueParsingFailed", "no", 1)]},
})

test_values_that_fail_here_or_for_another_cluster if {
	found(dump.of([proxy])) == {"HelmChartProxy/cilium"}
	found(dump.of([proxy, release("cilium", "Ready")])) == set()
}

resources := dump.item("ClusterResourceSet", "base", {
	"spec": {"clusterSelector": {"matchLabels": {"cluster.x-k8s.io/cluster-name": "shop"}}, "resources": [{"name": "calico"}]},
	"status": {"conditions": [dump.condition("ResourcesApplied", "False", "NotApplied", "no", 30)]},
})

test_a_set_that_fails_here_or_for_another_cluster if {
	found(dump.of([resources])) == {"ClusterResourceSet/base"}
	bindings := [{"clusterResourceSetName": "base", "resources": [{"applied": true}]}]
	found(dump.of([resources, dump.item("ClusterResourceSetBinding", "shop", {"spec": {"bindings": bindings}})])) == set()
	found(dump.of([resources, dump.joined("shop-0", [])])) == set()
}

changed(reason) := dump.item("HelmReleaseProxy", "cilium", {
	"spec": {"chartName": "cilium"},
	"status": {"conditions": [dump.condition("HelmReleaseReady", "False", reason, "no", 1)]},
})

test_an_upgrade_has_its_own_clock if {
	found(dump.of([changed("HelmReleasePending")])) == set()
	found(dump.of([changed("HelmInstallOrUpgradeFailed"), dump.joined("shop-0", [])])) == set()
	found(dump.of([changed("HelmReleasePending"), dump.machine("shop-0", 60, {})])) == {"HelmReleaseProxy/cilium"}
}
