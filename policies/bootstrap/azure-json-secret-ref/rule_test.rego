package rules.bootstrap["azure-json-secret-ref_test"]

import data.fixture
import data.rules.bootstrap["azure-json-secret-ref"] as rule

files(name, key) := {"files": [{"path": "/etc/kubernetes/azure.json", "contentFrom": {"secret": {"name": name, "key": key}}}]}

worker(name, key) := {"worker_bootstrap": fixture.template(files(name, key))}

found(changes) := result if result := rule.findings with input as fixture.review("worker_bootstrap", changes)

stale := worker("shop-md-v1-azure-json", "azure.json")

test_wrong_name if {
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "worker_bootstrap", stale)
	some finding in found(stale)
	finding.rewrite == [{"op": "replace", "path": "/spec/template/spec/files/0/contentFrom/secret/name", "value": "shop-md-azure-json"}]
}

test_wrong_key if {
	some finding in found(worker("shop-md-azure-json", "worker-azure.json"))
	[finding.basis, finding.rewrite[0].value] == ["related", "worker-node-azure.json"]
	changes := {"control_plane": {"spec": {"kubeadmConfigSpec": files("shop-cp-azure-json", "control-plane.json")}}}
	some other in rule.findings with input as fixture.review("control_plane", changes)
	other.rewrite[0].value == "control-plane-azure.json"
}

test_look_alikes if {
	every name in ["shop-md-azure-json", "shop-cp-azure-json", "shop-mp-azure-json", "our-cloud-config"] {
		count(found(worker(name, "worker-node-azure.json"))) == 0
	}
}

test_own_secret if {
	secret := {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "shop-md-v1-azure-json"}}
	count(found(object.union(stale, {"secret": secret}))) == 0
}

test_lone_machine if {
	machine := {"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureMachine", "metadata": {"name": "shop-md-v1"}}
	review := object.union(fixture.review("worker_bootstrap", stale), {"cluster": {"AzureMachine": [machine]}})
	count(rule.findings) == 0 with input as review
}

test_not_seen_yet if {
	count(found(object.union(stale, {"deployment": null}))) == 0
	count(found(object.union(worker("shop-md-azure-json", "azure.json"), {"worker_vm": null}))) == 0
}

test_a_secret_that_is_not_read_may_be_the_users if {
	shared := worker("shop-shared-azure-json", "azure.json")
	fixture.only(found(shared), ["likely", `"rewrite":[]`])
	fixture.only(found(worker("shop-md-azure-json", "cloud.conf")), ["likely", `"rewrite":[]`])
	missing := {"cluster": {"Secret": [{"metadata": {"name": "shop-shared-azure-json"}, "missing": true}]}}
	fixture.only(rule.findings, ["absent", "replace"]) with input as object.union(fixture.review("worker_bootstrap", shared), missing)
}

old_vm := object.union(fixture.v1beta2.worker_vm, {"metadata": {"name": "shop-md-v1"}})

test_a_replaced_template_still_makes_its_secret if count(found(object.union(stale, {"old": old_vm}))) == 0

test_the_template_of_another_cluster if {
	spec := {"clusterName": "lab", "template": {"spec": {"infrastructureRef": {"name": "shop-md-v1"}, "bootstrap": {"configRef": null}}}}
	theirs := object.union(fixture.v1beta2.deployment, {"metadata": {"name": "lab"}, "spec": spec})
	count(found(object.union(stale, {"old": old_vm, "theirs": theirs}))) == 1
}

test_the_secret_of_another_group_is_found_without_a_walk if {
	review := fixture.review("worker_bootstrap", worker("shop-cp-azure-json", "azure.json"))
	count(rule.findings) == 0 with input as object.remove(review, ["cluster"])
}
