package rules.addons["ccm-chart-version_test"]

import data.fixture
import data.rules.addons["ccm-chart-version"] as rule

found(chart, changes) := result if {
	result := rule.findings with input as fixture.review("cluster", object.union({"ccm": {"spec": chart}}, changes))
}

at(version) := {"control_plane": {"spec": {"version": version}}}

windows := object.union(at("v1.26.1"), {"worker_vm": fixture.template({"osDisk": {"osType": "Windows"}})})

test_older_than_the_control_plane if {
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "cluster", {"ccm": {"spec": {"version": "v1.33.2"}}})
	some finding in found({"version": "1.33.2"}, {})
	contains(finding.message, "to 1.33.2, which has no image for Kubernetes 1.34")
}

test_charts_that_stop_short if {
	count(found({"version": "1.31.0"}, at("v1.31.4"))) == 1
	count(found({"version": "1.31.1"}, at("v1.31.4"))) == 0
}

test_look_alikes if {
	count(found({"version": "1.30.0"}, {"control_plane": null})) == 0
	every version in ["", "1.34.0", "1.35.1", "^1.30.0", "1.30.x", "1.30.0 - 1.35.0", "${VERSION}"] {
		count(found({"version": version}, {})) == 0
	}
}

test_the_node_manager_needs_an_image_too if {
	count(found({"version": "1.30.0", "valuesTemplate": "cloudControllerManager: {imageTag: v1.34.3}"}, {})) == 1
}

test_values_that_give_an_image_or_may if {
	every values in [
		"cloudControllerManager: {imageTag: v1.34.3}\ncloudNodeManager: {imageTag: v1.34.3}",
		"cloudControllerManager:\n  imageTag: {{ .ControlPlane.spec.version }}\ncloudNodeManager: {enabled: false}",
		"cloudControllerManager: {enabled: false}\ncloudNodeManager: {enabled: false}",
		"{{ toYaml .Cluster.metadata.annotations }}",
	] {
		count(found({"version": "1.30.0", "valuesTemplate": values}, {})) == 0
	}
}

test_an_upgrade_keeps_the_key if {
	some before in found({"version": "1.30.0"}, {})
	some after in found({"version": "1.30.0"}, at("v1.35.0"))
	before.key == after.key
}

test_windows if {
	[finding.basis | some finding in found({"version": "1.27.6"}, windows)] == ["likely"]
	count(found({"version": "1.27.7+20230818"}, windows)) == 0
	count(found({"version": "1.27.6"}, at("v1.26.1"))) == 0
}

test_a_chart_newer_than_the_table_only_warns if {
	fixture.only(found({"version": "1.36.0"}, at("v1.37.0")), ["related"])
	fixture.only(found({"version": "1.36.1"}, at("v1.37.0")), ["likely"])
}
