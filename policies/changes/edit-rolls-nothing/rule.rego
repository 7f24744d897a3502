# METADATA
# title: The edit replaces no machine
# description: >-
#   A MachineDeployment compares only the names of its templates, a MachineSet never replaces a machine, and CAPZ
#   replaces the instances of a pool only for another image. So these edits are accepted, reach new machines alone, and
#   leave a group with two kinds of node. `check --base` is silent where the same change does replace the machines.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/issues/4145
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/machinepoolmachine.go
# custom:
#   kinds: [KubeadmConfigTemplate, KubeadmConfig, AzureMachinePool, MachineSet]
#   basis: likely
#   operations: [UPDATE]
#   symptoms:
#   - changes to KubeadmConfigTemplate do not trigger a rollout
#   fix: make a new template under another name, and point the group at it
package rules.changes["edit-rolls-nothing"]

import data.lib

findings contains {
	"path": array.concat(edited.path, [min(fields)]),
	"key": "edit",
	"message": $"{min(fields)} changes, and no machine of {owner.kind}/{owner.metadata.name} is replaced for it: only new ones get it.",
	"fix": advice[owner.kind],
} if {
	input.request.oldObject.apiVersion == input.object.apiVersion
	not "image" in fields
	not rotated
	some group in input.groups
	owner := group.owner
	object.get(owner.spec, "replicas", 1) != 0
}

advice := {
	"MachineDeployment": "make a new template under another name, and point the MachineDeployment at it",
	"MachineSet": "use a MachineDeployment, or delete the machines one at a time",
	"MachinePool": "make a new pool, or delete the pool's machines one at a time",
}

# The topology controller makes a new template for each change.
rotated if {
	lib.rendered
	endswith(input.object.kind, "Template")
}

edited := part(input.object)

fields contains name if {
	earlier := part(input.request.oldObject).value
	some name in (object.keys(earlier) | object.keys(edited.value))
	not name in in_place
	values := [settled(object.get(spec, name, [])) | some spec in [earlier, edited.value]]
	not null in values
	values[0] != values[1]
}

part(obj) := lib.bootstrap_spec(obj) if {
	startswith(obj.kind, "Kubeadm")
} else := lib.vm_spec(obj) if {
	obj.kind == "AzureMachinePool"
} else := lib.field(obj, ["spec", "template", "spec"])

# Controllers write the discovery, and CAPZ makes up a key where there is none.
settled(value) := object.remove(value, ["discovery"]) if {
	is_object(value)
} else := value

in_place := {
	"sshPublicKey", "deletion", "minReadySeconds", "readinessGates", "taints",
	"nodeDrainTimeout", "nodeDeletionTimeout", "nodeVolumeDetachTimeout",
}
