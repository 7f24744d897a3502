package rules.upstream["upstream-cluster-api_test"]

import data.fixture
import data.rules.upstream["upstream-cluster-api"] as rule

plane := fixture.v1beta2.control_plane

deployment := fixture.v1beta1.deployment

template := fixture.template_of(json.remove(plane, ["spec/version", "spec/machineTemplate"]))

# Each case is a manifest, a change to it, and the fields that are refused.
creations := [
	[plane, `{}`, ""],
	[deployment, `{}`, ""],
	[template, `{}`, ""],
	[plane, `{replicas: 2}`, "replicas"],
	[plane, `{replicas: 2, version: "${VERSION}"}`, "replicas"],
	[plane, `{replicas: "${COUNT}"}`, ""],
	[plane, `{replicas: "${COUNT}", rollout: {strategy: {rollingUpdate: {maxSurge: 0}}}}`, ""],
	[deployment, `{strategy: {rollingUpdate: {maxSurge: many}}}`, "strategy.rollingUpdate.maxSurge"],
	[deployment, `{template: {spec: {clusterName: store}}}`, "clusterName"],
	[deployment, `{template: {spec: {clusterName: "${NAME}"}}}`, ""],
]

test_creation[i] if {
	some i, [manifest, change, want] in creations
	fixture.fields(rule.findings) == want with input as fixture.creation(manifest, change)
}

updates := [
	[plane, `{}`, `{version: v1.35.0}`, ""],
	[plane, `{}`, `{version: v1.36.0}`, "version"],
	[plane, `{version: "${VERSION}"}`, `{version: v1.36.0}`, ""],
	[template, `{}`, `{kubeadmConfigSpec: {verbosity: 1}}`, "kubeadmConfigSpec.verbosity"],
]

test_update[i] if {
	some i, [manifest, before, after, want] in updates
	fixture.fields(rule.findings) == want with input as fixture.update(manifest, before, after)
}

test_a_template_is_to_be_replaced_and_its_diff_is_not_shown if {
	found := rule.findings with input as fixture.update(template, `{}`, `{kubeadmConfigSpec: {users: [{name: a, passwd: hunter2}]}}`)
	fixture.only(found, ["make a new KubeadmControlPlaneTemplate under another name, and point its owner at it"])
	not contains(json.marshal(found), "hunter2")
}

test_a_refused_value_is_not_shown if {
	change := `{kubeadmConfigSpec: {users: [{name: a, passwd: hunter2, passwdFrom: {secret: {name: a, key: a}}}]}}`
	found := rule.findings with input as fixture.creation(plane, change)
	fixture.only(found, ["spec.kubeadmConfigSpec.users[0]", "keep one of the two"])
	not contains(json.marshal(found), "hunter2")
}

test_variables_are_left_to_the_rule_that_renders if {
	refusal := {"by": "webhook", "path": ["spec", "topology", "variables"], "field": "", "type": "Required value", "reason": ""}
	given := {"object": {"kind": "Cluster"}, "upstream": {"refusals": [refusal]}}
	fixture.only(rule.findings, ["refuse the Cluster: required value.", "set it"]) with input as given
	count(rule.findings) == 0 with input as object.union(given, {"topology": {"faults": [{}]}})
}
