# METADATA
# title: The flags of a kubeadm bootstrap
# description: What the KubeadmControlPlane, KubeadmConfigTemplate or KubeadmConfig under review passes to Kubernetes.
package lib.kubeadm

import data.lib # regal ignore:pointless-import
import data.lib.known

# The sections that configure the kubelet. Workers only ever join.
default _sections := ["joinConfiguration"]

_sections := ["initConfiguration", "joinConfiguration"] if input.object.kind == "KubeadmControlPlane"

# METADATA
# description: >-
#   The `lib.extra_args` that kubeadm will use, as a list of `{component, section, args}`. The components are
#   kubelet, kube-apiserver, kube-controller-manager and kube-scheduler.
flags := array.concat(
	[_flags("kubelet", [section, "nodeRegistration", "kubeletExtraArgs"]) | some section in _sections],
	[_flags(component, ["clusterConfiguration", field, "extraArgs"]) |
		input.object.kind == "KubeadmControlPlane"
		some field, component in _components
	],
)

_components := {"apiServer": "kube-apiserver", "controllerManager": "kube-controller-manager", "scheduler": "kube-scheduler"}

# METADATA
# scope: document
# description: The names of the extra arguments of all components. It is a cheap first look, before `flags`.
names contains _name(key, item) if {
	some section in _sections
	some key, item in lib.bootstrap.value[section].nodeRegistration.kubeletExtraArgs
}

names contains _name(key, item) if {
	some component in input.object.spec.kubeadmConfigSpec.clusterConfiguration
	some key, item in component.extraArgs
}

_flags(component, path) := {"component": component, "section": path[0], "args": lib.extra_args(lib.bootstrap, path)}

# METADATA
# description: >-
#   The basis of a flag in a section that does not fit the machines' version. A worker's version lies in another
#   object, and a control plane that is being updated has, as a rule, no more use for its initConfiguration.
basis(section) := "related" if {
	input.object.kind != "KubeadmControlPlane"
} else := "likely" if {
	section == "initConfiguration"
	input.request.operation == "UPDATE"
} else := "certain"

# METADATA
# description: >-
#   A `rewrite` that removes a field of the bootstrap, with every list or object that this leaves empty, since
#   v1beta2 refuses those.
removal(path) := [{"op": "remove", "path": lib.pointer(array.slice(path, 0, max(kept) + 1))}] if {
	root := count(lib.bootstrap.path)
	kept := {root} | {length |
		some length in numbers.range(root, count(path) - 1)
		count(object.get(input.object, array.slice(path, 0, length), [])) > 1
	}
}

# METADATA
# description: >-
#   True when the name of every kubelet argument in a section of a `lib.bootstrap_spec` is known, so that one
#   that is not there is really absent.
kubelet_names_known(spec, section) if {
	every key, item in known.get(spec.value, [section, "nodeRegistration", "kubeletExtraArgs"], []) {
		name := _name(key, item)
		is_string(name)
		not contains(name, "${")
	}
}

_name(key, item) := key if {
	is_string(key)
} else := item.name
