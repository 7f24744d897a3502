# METADATA
# description: The references by which Cluster API's objects name their infrastructure, control plane and bootstrap.
package lib.references

# METADATA
# description: Those of the object under review, in either API version, each as {path, group, kind, name}.
made contains {"path": path, "group": _group(ref), "kind": ref.kind, "name": object.get(ref, "name", "")} if {
	some path in object.get(_paths, input.object.kind, _control_plane_paths)
	ref := object.get(input.object, path, null)
	is_string(ref.kind)
}

# METADATA
# description: The templates that the ClusterClass under review names, in the same form as `made`.
templates contains {"path": path, "group": _group(ref), "kind": ref.kind, "name": object.get(ref, "name", "")} if {
	input.object.kind == "ClusterClass"
	some holder in _template_holders
	some field in ["ref", "templateRef"]
	path := array.concat(holder, [field])
	ref := object.get(input.object, path, null)
	is_string(ref.kind)
}

_template_holders contains path if {
	some path in [["spec", "infrastructure"], ["spec", "controlPlane"], ["spec", "controlPlane", "machineInfrastructure"]]
}

_template_holders contains array.concat(["spec", "workers", list, i], part) if {
	some list, classes in input.object.spec.workers
	some i, _ in classes
	some part in [["bootstrap"], ["infrastructure"], ["template", "bootstrap"], ["template", "infrastructure"]]
}

# METADATA
# scope: document
# description: The kind that belongs in one of those references. It is undefined unless the reference has a wrong one.
intended_kind(ref) := trim_suffix(ref.kind, "Template") if {
	input.object.kind == "Cluster"
	endswith(ref.kind, "Template")
	regex.match(`^(Azure|Kubeadm|RKE2|KThrees)`, ref.kind)
}

intended_kind(ref) := _pool_kinds[ref.kind] if input.object.kind == "MachinePool"

intended_kind(ref) := _template_kinds[ref.kind] if not input.object.kind in {"Cluster", "ClusterClass", "MachinePool"}

_pool_kinds := {
	"AzureMachine": "AzureMachinePool",
	"AzureMachineTemplate": "AzureMachinePool",
	"AzureManagedMachinePoolTemplate": "AzureManagedMachinePool",
	"AzureASOManagedMachinePoolTemplate": "AzureASOManagedMachinePool",
	"KubeadmConfigTemplate": "KubeadmConfig",
}

_template_kinds := {
	"AzureMachine": "AzureMachineTemplate",
	"AzureMachinePool": "AzureMachineTemplate",
	"KubeadmConfig": "KubeadmConfigTemplate",
}

_worker_paths := [
	["spec", "template", "spec", "infrastructureRef"],
	["spec", "template", "spec", "bootstrap", "configRef"],
]

_paths := {
	"Cluster": [["spec", "infrastructureRef"], ["spec", "controlPlaneRef"]],
	"MachineDeployment": _worker_paths,
	"MachineSet": _worker_paths,
	"MachinePool": _worker_paths,
}

_control_plane_paths := [
	["spec", "machineTemplate", "infrastructureRef"],
	["spec", "machineTemplate", "spec", "infrastructureRef"],
]

_group(ref) := ref.apiGroup if {
	is_string(ref.apiGroup)
} else := split(ref.apiVersion, "/")[0] if {
	is_string(ref.apiVersion)
} else := ""
