package rules.identity["identity-namespace-not-allowed_test"]

import data.fixture
import data.rules.identity["identity-namespace-not-allowed"] as rule

found(changes) := result if {
	result := rule.findings with input as fixture.review_template_of(fixture.v1beta2, "azure_cluster", changes)
}

allowing(value) := {"identity": {"spec": {"allowedNamespaces": value}}}

selecting(selector) := object.union(allowing({"selector": selector}), {"namespace": {
	"apiVersion": "v1",
	"kind": "Namespace",
	"metadata": {"name": "default", "labels": {"team": "a"}},
}})

expression(key, operator, values) := selecting({"matchExpressions": [{"key": key, "operator": operator, "values": values}]})

test_admits_none if {
	every value in [null, {"list": []}, {"selector": {}}, {"list": ["other"]}] {
		fixture.only(found(allowing(value)), ["does not admit"])
	}
}

test_admits if {
	every value in [{}, {"list": null}, {"list": ["default"], "selector": {}}] {
		count(found(allowing(value))) == 0
	}
}

test_does_not_quote_the_list if not contains(json.marshal(found(allowing({"list": ["hidden"]}))), "hidden")

test_labels if {
	count(found(selecting({"matchLabels": {"team": "a"}}))) == 0
	count(found(selecting({"matchLabels": {"kubernetes.io/metadata.name": "default"}}))) == 0
	count(found(selecting({"matchLabels": {"team": "a", "tier": "gold"}}))) == 1
}

test_expressions if {
	every case in [
		["team", "In", ["a"], 0], ["team", "In", ["b"], 1],
		["team", "NotIn", ["a"], 1], ["tier", "NotIn", ["a"], 0],
		["team", "Exists", [], 0], ["tier", "Exists", [], 1],
		["team", "DoesNotExist", [], 1], ["tier", "DoesNotExist", [], 0],
	] {
		count(found(expression(case[0], case[1], case[2]))) == case[3]
	}
}

test_unknown if {
	count(found({"identity": null})) == 0
	count(found(allowing({"selector": {"matchLabels": {"team": "b"}}}))) == 0
	count(found(allowing({"list": ["${NAMESPACE}"]}))) == 0
	count(found(selecting({"matchLabels": {"team": "${TEAM}"}}))) == 0
}

test_files_may_get_their_namespace_later if {
	review := fixture.review("azure_cluster", allowing({"list": ["prod"]}))
	fixture.only(rule.findings, ["--namespace"]) with input as review
	some finding in rule.findings with input as object.union(review, {"request": {"operation": "CREATE"}})
	endswith(finding.fix, "another identity")
}

test_externally_managed if {
	external := {"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "terraform"}}}
	count(found(object.union(allowing(null), {"azure_cluster": external}))) == 0
	review := fixture.review_of(fixture.aks, "control_plane", object.union(allowing(null), {"control_plane": external}))
	count(rule.findings) == 1 with input as review
}

test_labels_that_come_later if {
	flux := {"kustomize.toolkit.fluxcd.io/name": "tenants"}
	count(found(selecting({"matchLabels": flux}))) == 0
	count(found(expression("field.cattle.io/projectId", "Exists", []))) == 0
	other := {"namespace": {"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "lab"}}}}
	count(found(object.union(selecting({"matchLabels": flux}), other))) == 1
}
