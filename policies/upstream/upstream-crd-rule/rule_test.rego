package rules.upstream["upstream-crd-rule_test"]

import data.fixture
import data.rules.upstream["upstream-crd-rule"] as rule

template := fixture.v1beta2.worker_bootstrap

# Each case is a manifest, a change to it, and the fields that are refused.
creations := [
	[template, `{joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: a, value: a}, {name: b, value: b}]}}}`, ""],
	[
		template,
		`{joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: a, value: a}, {name: a, value: b}]}}}`,
		"joinConfiguration.nodeRegistration.kubeletExtraArgs",
	],
	[template, `{joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: "${A}", value: a}, {name: "${B}", value: b}]}}}`, ""],
]

test_creation[i] if {
	some i, [manifest, change, want] in creations
	fixture.fields(rule.findings) == want with input as fixture.creation(manifest, change)
}

test_wording[type] if {
	some type, want in {"Immutable": "spec.a changes", "Invalid value": "refuse spec.a: too odd."}
	refusal := {"by": "crd", "path": ["spec", "a"], "field": "spec.a", "type": type, "reason": "too odd."}
	fixture.only(rule.findings, [want]) with input as {"upstream": {"refusals": [refusal]}}
}
