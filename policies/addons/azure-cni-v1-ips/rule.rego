# METADATA
# title: Nodes have fewer addresses than pods
# description: >-
#   Azure CNI v1 gives each pod one of the private IP addresses of its VM, and the scheduler does not know how
#   many there are. With fewer than the kubelet's `max-pods`, the pods beyond them never start. The rule speaks
#   where an add-on installs Azure CNI or some VMs of the cluster have several addresses; of a group that has none to
#   spare while only others show Azure CNI, it speaks on the Cluster. It is silent when an add-on installs another CNI
#   or might, and when the bootstrap's files or commands set the number of pods.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/addons.md
# custom:
#   kinds: [Cluster, AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: likely
#   symptoms: [No available addresses]
#   fix: make networkInterfaces[].privateIPConfigs and the kubelet's max-pods the same
package rules.addons["azure-cni-v1-ips"]

import data.lib
import data.lib.known
import data.lib.kubeadm

findings contains shortage(group, lib.vm.value, array.concat(lib.vm.path, ["networkInterfaces"])) if {
	input.object.kind != "Cluster"
	shows_azure_cni(lib.vm.value)
	not other_cni
	some group in lib.groups
}

# The Cluster looks at all its groups once, so that each of them need not look at all the others.
findings contains shortage(group, vm, ["metadata", "name"]) if {
	input.object.kind == "Cluster"
	some_have_several
	not other_cni
	some group in input.groups
	vm := lib.vm_spec(group.infrastructure).value
	not shows_azure_cni(vm)
}

shortage(group, vm, path) := {
	"path": path,
	"key": group.owner.metadata.name,
	"message": sprintf(
		"the nodes of %s take up to %d pods, but Azure CNI has addresses for %d on each, so the rest will never start.",
		[group.owner.metadata.name, pods, addresses(vm)],
	),
	"fix": sprintf("set networkInterfaces[].privateIPConfigs to %d, or lower the kubelet's max-pods to match it", [pods]),
} if {
	pods := max_pods(lib.bootstrap_spec(group.bootstrap))
	addresses(vm) < pods
}

pattern := `azure-cni|azure-vnet|cni-dropgz`

shows_azure_cni(vm) if {
	vm.networkInterfaces[_].privateIPConfigs > 1
} else if {
	installed
}

some_have_several if input.groups[_].infrastructure.spec.template.spec.networkInterfaces[_].privateIPConfigs > 1

some_have_several if input.groups[_].infrastructure.spec.template.networkInterfaces[_].privateIPConfigs > 1

installed if {
	regex.match(pattern, input.addons[_].chart)
} else if {
	some addon in input.addons
	some image in addon.images
	regex.match(pattern, image)
	lib.installs(addon, pattern)
}

other_cni if {
	some addon in input.addons
	lib.is_cni(addon)
	not lib.installs(addon, pattern)
} else if {
	lib.addons_unknown
}

addresses(vm) := max([1, sum(counts)]) if {
	interfaces := known.get(vm, ["networkInterfaces"], [])
	counts := [max([1, known.get(interface, ["privateIPConfigs"], 1)]) | some interface in interfaces]
	count(counts) == count(interfaces)
}

max_pods(spec) := to_number(value) if {
	kubeadm.kubelet_names_known(spec, "joinConfiguration")
	path := ["joinConfiguration", "nodeRegistration", "kubeletExtraArgs"]
	values := [arg.value | some arg in lib.extra_args(spec, path); arg.name == "max-pods"]
	value := array.concat(values, ["110"])[0]
	regex.match(`^[1-9]\d*$`, value)
	not regex.match(`maxPods|max-pods`, lib.bootstrap_text(spec))
}
