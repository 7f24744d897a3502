package rules.references["azure-name-invalid_test"]

import data.fixture
import data.rules.references["azure-name-invalid"] as rule

found(base, name, changes) := result if result := rule.findings with input as fixture.review_template_of(base, name, changes)

long(length) := concat("", ["a" | some _ in numbers.range(1, length)])

cluster(spec) := found(fixture.v1beta2, "azure_cluster", {"azure_cluster": {"spec": spec}})

managed(spec) := found(fixture.aks, "control_plane", {"control_plane": {"spec": spec}})

test_node_group if {
	fixture.only(managed({"resourceGroupName": long(62)}), ["81 characters", "nodeResourceGroupName"])
	changes := fixture.embedded("control_plane", {"metadata": {"name": long(64)}, "spec": {"location": "westeurope"}})
	count(found(fixture.aso, "control_plane", changes)) == 2
}

test_scale_set if fixture.only(found(fixture.v1beta2, "pool_vm", {"pool_vm": {"metadata": {"name": long(59)}}}), ["58"])

test_group if {
	every name in ["shop prod", "shop.", long(91)] {
		fixture.only(cluster({"resourceGroup": name}), ["resource group"])
	}
}

test_tags if {
	tags := {"additionalTags": {"example.org/team": "shop"}}
	fixture.only(cluster(tags), ["example.org/team"])
	count(found(fixture.v1beta2, "worker_vm", {"worker_vm": fixture.template(tags)})) == 1
}

test_look_alikes if {
	count(managed({"resourceGroupName": long(61)})) == 0
	count(managed({"resourceGroupName": long(70), "nodeResourceGroupName": "shop-nodes"})) == 0
	count(managed({"resourceGroupName": "${GROUP}"})) == 0
	count(cluster({"resourceGroup": "Büro_(1).a", "additionalTags": {"example.org_team": "a/b"}})) == 0
}
