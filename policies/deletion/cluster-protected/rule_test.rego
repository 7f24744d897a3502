package rules.deletion["cluster-protected_test"]

import data.fixture
import data.rules.deletion["cluster-protected"] as rule

protected := {"cluster": {"metadata": {"annotations": {"capz-guard.dev/protect": "true"}}}}

deleted(base, name, changes) := result if {
	review := fixture.review_of(base, name, object.union(protected, changes))
	result := rule.findings with input as object.union(review, {"request": {"operation": "DELETE"}})
}

updated(before, after) := result if {
	base := object.union_n([fixture.aso, protected, before])
	result := rule.findings with input as fixture.update_of(base, "control_plane", after)
}

test_the_cluster_and_what_it_names if {
	every name in ["cluster", "azure_cluster", "control_plane"] {
		fixture.only(deleted(fixture.v1beta2, name, {}), ["Cluster/shop is protected"])
	}
}

test_aks if fixture.only(deleted(fixture.aks, "control_plane", {}), ["deleting this AzureManagedControlPlane"])

test_left_alone if {
	every change in [
		{"cluster": {"metadata": {"annotations": {"capz-guard.dev/protect": "false"}}}},
		{"cluster": {"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}},
		{"azure_cluster": {"metadata": {"annotations": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}}},
		{"azure_cluster": {"metadata": {"name": "spare", "labels": {"cluster.x-k8s.io/cluster-name": "shop"}}}},
	] {
		count(deleted(fixture.v1beta2, "azure_cluster", change)) == 0
	}
}

test_an_embedded_cluster if {
	renamed := fixture.embedded("control_plane", {"metadata": {"name": "other"}})
	fixture.only(updated({}, renamed), ["taking the ManagedCluster"])
	count(updated({}, fixture.embedded("control_plane", {"spec": {"dnsPrefix": "other"}}))) == 0

	policy := {"metadata": {"annotations": {"serviceoperator.azure.com/reconcile-policy": "detach-on-delete"}}}
	count(updated(fixture.embedded("control_plane", policy), renamed)) == 0
}
