package rules.changes["edit-rolls-nothing_test"]

import data.fixture
import data.rules.changes["edit-rolls-nothing"] as rule

found(name, changes) := result if {
	result := rule.findings with input as fixture.update_of(fixture.v1beta2, name, changes)
}

command := {"preKubeadmCommands": ["swapoff -a"]}

test_a_bootstrap if {
	fixture.only(found("worker_bootstrap", {"worker_bootstrap": fixture.template(command)}), ["no machine of MachineDeployment/"])
	fixture.only(found("pool_bootstrap", {"pool_bootstrap": {"spec": command}}), ["preKubeadmCommands changes"])
}

test_a_pool_rolls_for_its_image_alone if {
	size := {"vmSize": "Standard_D8s_v5"}
	fixture.only(found("pool_vm", {"pool_vm": {"spec": {"template": size}}}), ["vmSize changes"])
	count(found("pool_vm", {"pool_vm": {"spec": {"template": object.union(size, {"image": {"id": "new"}})}}})) == 0
}

test_a_machine_set if {
	base := object.union(fixture.v1beta2, {"deployment": {"kind": "MachineSet"}})
	review := fixture.update_of(base, "deployment", {"deployment": fixture.template({"version": "v1.99.0"})})
	fixture.only(rule.findings, ["use a MachineDeployment"]) with input as review
}

test_left_alone if {
	edit := {"worker_bootstrap": fixture.template(command)}
	every changes in [
		{"worker_bootstrap": {"metadata": {"labels": {"a": "b"}}}},
		{"worker_bootstrap": fixture.template({"joinConfiguration": {"discovery": {"tlsBootstrapToken": "a"}}})},
		object.union(edit, {"deployment": null}),
		object.union(edit, {"deployment": {"spec": {"replicas": 0}}}),
		object.union(edit, {"worker_bootstrap": {"metadata": {"annotations": {"capz-guard.dev/rendered-from": "a"}}}}),
	] {
		count(found("worker_bootstrap", changes)) == 0
	}
}
