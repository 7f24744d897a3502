package rules.network["apiserver-endpoint-missing_test"]

import data.fixture
import data.rules.network["apiserver-endpoint-missing"] as rule

found(changes) := result if {
	disabled := {"azure_cluster": {"spec": {"controlPlaneEnabled": false}}}
	result := rule.findings with input as fixture.review_template("azure_cluster", object.union(disabled, changes))
}

at(endpoint) := {"azure_cluster": {"spec": {"controlPlaneEndpoint": endpoint}}}

under(kind) := {"cluster": {"spec": {"controlPlaneRef": {"kind": kind}}}}

test_no_endpoint if {
	fixture.only(found({}), ["KubeadmControlPlane"])
	fixture.only(found(under("RKE2ControlPlane")), ["RKE2ControlPlane"])
	count(found(at({"host": "api.example.org"}))) == 1
}

test_look_alikes if {
	every changes in [
		at({"host": "api.example.org", "port": 6443}),
		at({"host": "${HOST}", "port": "${PORT}"}),
		under("KamajiControlPlane"),
		{"cluster": null},
		{"azure_cluster": {"spec": {"controlPlaneEnabled": true}}},
		{"azure_cluster": {"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "terraform"}}}},
	] {
		count(found(changes)) == 0
	}
}
