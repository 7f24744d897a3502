package rules.changes["resource-group-shared_test"]

import data.fixture
import data.rules.changes["resource-group-shared"] as rule

groups(base, name, change) := names if {
	keys := rule.fleet_keys with input as fixture.review_template_of(base, name, change)
	names := {key.value | some key in keys}
}

test_the_group_of_each_family if {
	groups(fixture.v1beta2, "azure_cluster", {"azure_cluster": {"spec": {"resourceGroup": null}}}) == {"shop"}
	groups(fixture.aks, "control_plane", {"control_plane": {"spec": {"resourceGroupName": "Data"}}}) == {"data"}
	groups(fixture.aso, "infrastructure", fixture.embedded("infrastructure", {"spec": {"azureName": "rg"}})) == {"rg"}
}

test_no_key_for_what_is_unknown_or_never_deleted if {
	every change in [
		{"spec": {"resourceGroup": "${GROUP}"}},
		{"spec": {"subscriptionID": "${SUBSCRIPTION}"}},
		{"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "terraform"}}},
	] {
		groups(fixture.v1beta2, "azure_cluster", {"azure_cluster": change}) == set()
	}

	skipped := {"metadata": {"annotations": {"serviceoperator.azure.com/reconcile-policy": "skip"}}}
	groups(fixture.aso, "infrastructure", fixture.embedded("infrastructure", skipped)) == set()
}

test_another_namespace_is_not_named if {
	match := {"key": {"value": "shop", "path": []}, "otherNamespace": true}
	fixture.only(rule.findings, ["a cluster of another namespace"]) with input as {"fleet": [match]}
}
