package lib

_vm_paths := {
	"AzureMachine": ["spec"],
	"AzureMachineTemplate": ["spec", "template", "spec"],
	"AzureMachinePool": ["spec", "template"],
}

_bootstrap_paths := {
	"KubeadmConfig": ["spec"],
	"KubeadmConfigTemplate": ["spec", "template", "spec"],
	"KubeadmControlPlane": ["spec", "kubeadmConfigSpec"],
}

_command_lists := [
	"bootCommands", "preKubeadmCommands", "postKubeadmCommands",
	"preRKE2Commands", "postRKE2Commands", "preK3sCommands", "postK3sCommands",
]

# METADATA
# description: The field that describes the VMs of an AzureMachine, AzureMachineTemplate or AzureMachinePool.
vm_spec(obj) := field(obj, _vm_paths[obj.kind])

# METADATA
# description: The `vm_spec` of the object under review.
vm := {"path": ["spec", "template", "spec"], "value": input.object.spec.template.spec} if {
	input.object.kind == "AzureMachineTemplate" # the usual case, without the cost of two calls
	is_object(input.object.spec.template.spec)
} else := vm_spec(input.object)

# METADATA
# description: The field that holds the kubeadm settings of a KubeadmConfig, its template or a KubeadmControlPlane.
bootstrap_spec(obj) := field(obj, _bootstrap_paths[obj.kind])

# METADATA
# description: The `bootstrap_spec` of the object under review.
bootstrap := bootstrap_spec(input.object)

# METADATA
# description: >-
#   The entries of `input.groups` whose machines are Azure VMs. Each has `owner` (a control plane,
#   MachineDeployment, MachineSet, MachinePool or Machine) and, once they are seen, `infrastructure` and `bootstrap`.
groups := input.groups if {
	_vm_paths[input.object.kind] # they all use this very object
} else := [group | some group in input.groups; _on_azure(group)]

_on_azure(group) if {
	_vm_paths[group.infrastructure.kind]
} else if {
	_vm_paths[infrastructure_ref(group.owner).value.kind]
}

# METADATA
# description: The field with which the owner of a group names its infrastructure.
infrastructure_ref(owner) := field(owner, ["spec", "template", "spec", "infrastructureRef"]) if {
	owner.spec.template
} else := field(owner, ["spec", "machineTemplate", "spec", "infrastructureRef"]) if {
	owner.spec.machineTemplate.spec.infrastructureRef
} else := field(owner, ["spec", "machineTemplate", "infrastructureRef"]) if {
	owner.spec.machineTemplate.infrastructureRef
} else := field(owner, ["spec", "infrastructureRef"])

# METADATA
# description: The field that holds the Kubernetes version of the owner of a group.
version(owner) := field(owner, ["spec", "template", "spec", "version"]) if {
	owner.spec.template
} else := field(owner, ["spec", "version"])

# METADATA
# description: True for a control plane of any provider.
is_control_plane(obj) if startswith(obj.apiVersion, "controlplane.cluster.x-k8s.io/")

# METADATA
# description: >-
#   The extra arguments at a path below a field, whether they are a map (v1beta1) or a list (v1beta2).
#   Each has `name`, `value`, `path` (of the value) and `entry` (the path to remove it by).
extra_args(parent, path) := [_arg(args.path, key, item) | some key, item in args.value] if {
	args := child(parent, path)
} else := []

_arg(path, key, item) := {"name": key, "value": item, "path": entry, "entry": entry} if {
	is_string(key)
	entry := array.concat(path, [key])
} else := {
	"name": item.name,
	"value": object.get(item, "value", ""),
	"path": array.concat(path, [key, "value"]),
	"entry": array.concat(path, [key]),
}

# METADATA
# description: The kubelet's `extra_args` in a `bootstrap_spec`, for init and for join.
kubelet_args(spec) := array.concat(
	extra_args(spec, ["initConfiguration", "nodeRegistration", "kubeletExtraArgs"]),
	extra_args(spec, ["joinConfiguration", "nodeRegistration", "kubeletExtraArgs"]),
)

# METADATA
# description: The commands of a `bootstrap_spec`, and the paths and inline contents of its files, as one text.
bootstrap_text(spec) := concat("\n", array.concat(
	[command |
		some list in _command_lists
		some command in spec.value[list]
		is_string(command)
	],
	[text |
		some file in spec.value.files
		some part in ["path", "content"]
		text := file[part]
		is_string(text)
	],
))

# METADATA
# description: A path as the JSON pointer that a `rewrite` needs.
pointer(path) := concat("", [sprintf("/%s", [escaped]) |
	some segment in path
	escaped := replace(replace(sprintf("%v", [segment]), "~", "~0"), "/", "~1")
])
