package rules.deletion["template-in-use_test"]

import data.fixture
import data.rules.deletion["template-in-use"] as rule

found(base, name, changes) := result if {
	result := rule.findings with input as fixture.review_template_of(base, name, changes)
}

leaving := {"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}

machine_set(owners) := {"deployment": {"kind": "MachineSet", "metadata": {"ownerReferences": owners}}}

test_in_use if {
	fixture.only(found(fixture.v1beta2, "worker_vm", machine_set([])), ["MachineSet/shop-md"])
	every base in [fixture.v1beta1, fixture.v1beta2] {
		fixture.only(found(base, "worker_vm", {}), ["MachineDeployment/shop-md"])
		fixture.only(found(base, "worker_bootstrap", {}), ["MachineDeployment/shop-md"])
		fixture.only(found(base, "control_plane_vm", {}), ["KubeadmControlPlane/shop"])
	}
}

test_class if {
	ref := {"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureMachineTemplate", "name": "shop-md"}
	fixture.only(found(fixture.v1beta2, "worker_vm", {"deployment": null, "class": class(ref)}), ["ClusterClass/azure"])
}

class(ref) := {
	"apiVersion": "cluster.x-k8s.io/v1beta2",
	"kind": "ClusterClass",
	"metadata": {"name": "azure"},
	"spec": {"workers": {"machineDeployments": [{"class": "linux", "infrastructure": {"templateRef": ref}}]}},
}

test_left_alone if {
	every change in [
		{"deployment": null}, {"deployment": leaving}, {"cluster": leaving},
		machine_set([{"kind": "MachineDeployment", "name": "shop-md", "controller": true}]),
		{"worker_vm": {"metadata": {"annotations": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}}},
	] {
		count(found(fixture.v1beta2, "worker_vm", change)) == 0
	}
}

files := {"files": [{"path": "/etc/kubernetes/azure.json", "contentFrom": {"secret": {"name": "shop-v1-azure-json", "key": "azure.json"}}}]}

rotated := {
	"old": object.union(fixture.v1beta2.worker_vm, {"metadata": {"name": "shop-v1"}}),
	"worker_bootstrap": fixture.template(files),
}

test_a_replaced_template_whose_secret_is_still_read if {
	fixture.only(found(fixture.v1beta2, "old", rotated), ["MachineDeployment/shop-md", "shop-v1-azure-json"])
	by_plane := {"old": rotated.old, "control_plane": {"spec": {"kubeadmConfigSpec": files}}}
	fixture.only(found(fixture.v1beta1, "old", by_plane), ["KubeadmControlPlane/shop"])
}

test_a_replaced_template_whose_secret_no_group_reads if {
	count(found(fixture.v1beta2, "old", {"old": rotated.old})) == 0
	count(found(fixture.v1beta2, "old", object.union(rotated, {"deployment": null}))) == 0
	count(found(fixture.v1beta2, "old", object.union(rotated, {"deployment": leaving}))) == 0
}
