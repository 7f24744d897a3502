# METADATA
# title: Machine's subnet is unknown or ambiguous
# description: >-
#   A machine must name one of the AzureCluster's subnets, unless only one has its role. The subnets that CAPZ adds by
#   default count. A name that is not listed is left alone in a virtual network of your own, which may have more subnets.
#   It only warns in one that has a name of its own and may exist already.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/machine.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/machinepool.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azurecluster_default.go
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: related
#   symptoms:
#   - a subnet name must be specified
#   - InvalidResourceReference
#   fix: set networkInterfaces[].subnetName to one of the AzureCluster's subnets
package rules.network["subnet-name"]

import data.lib
import data.lib.known

findings contains {
	"path": array.concat(lib.vm.path, path),
	"basis": lib.vnet_basis,
	"message": sprintf("the AzureCluster has no subnet %q, so the network interface cannot be created.", [name]),
	"fix": sprintf("name one of %s, or add the subnet to the AzureCluster", [concat(", ", names)]),
} if {
	input.cluster.AzureCluster
	may_name
	input.groups != []
	lib.vnet_basis
	names
	some path, name in named
	name != ""
	known.literal(name)
	not lower(name) in {lower(other) | some other in names}
	not generated(name)
}

findings contains {
	"path": array.concat(lib.vm.path, ["networkInterfaces", 0, "subnetName"]),
	"key": "ambiguous",
	"message": sprintf("no subnet is named, and several have the role %s. CAPZ will not choose, so no VM is created.", [role]),
	"fix": sprintf("set subnetName of the first of networkInterfaces to one of %s", [concat(", ", candidates)]),
} if {
	input.cluster.AzureCluster[0].spec.networkSpec.subnets[1]
	known.get(vm, ["subnetName"], "") == ""
	known.get(vm, ["networkInterfaces", 0, "subnetName"], "") == ""
	some group in input.groups
	role := role_of(group.owner)
	candidates := [subnet.name | some subnet in subnets; serves(subnet.role, role); is_string(subnet.name)]
	count(candidates) > 1
}

# Most templates name no subnet, which is quicker to see than to collect their names.
may_name if {
	input.object.kind != "AzureMachineTemplate"
} else if {
	input.object.spec.template.spec.subnetName != ""
} else if {
	some nic in input.object.spec.template.spec.networkInterfaces
	nic.subnetName != ""
}

vm := lib.vm.value

named[["subnetName"]] := vm.subnetName

named[["networkInterfaces", i, "subnetName"]] := nic.subnetName if some i, nic in vm.networkInterfaces

cluster := lib.azure_cluster

listed := value if {
	value := known.get(cluster, ["spec", "networkSpec", "subnets"], [])
	is_array(value)
}

subnets := array.concat(
	[{"role": subnet.role, "name": name_of(subnet, i)} | some i, subnet in listed],
	[{"role": role, "name": default_name(role)} |
		not "cluster" in listed_roles
		some role in ({"control-plane", "node"} - listed_roles)
	],
)

listed_roles contains subnet.role if some subnet in listed

# It is undefined unless every subnet is known.
names := {subnet.name | some subnet in subnets} if {
	every subnet in listed {
		is_string(subnet.role)
	}
	every subnet in subnets {
		known.literal(subnet.name)
	}
}

name_of(subnet, i) := subnet.name if {
	subnet.name != ""
} else := sprintf("%s-%d", [default_name("node"), position]) if {
	subnet.role == "node"
	position := count([other | some other in array.slice(listed, 0, i + 1); other.role == "node"])
} else := default_name(subnet.role)

default_name(role) := concat("-", [cluster.metadata.name, suffix]) if {
	suffix := object.get({"control-plane": "controlplane-subnet", "node": "node-subnet"}, role, "subnet")
}

role_of(owner) := "control-plane" if {
	lib.is_control_plane(owner)
} else := "control-plane" if {
	owner.metadata.labels["cluster.x-k8s.io/control-plane"]
} else := "node"

serves(role, role)

serves("cluster", "node") if input.object.kind == "AzureMachinePool"

# A topology gives its AzureCluster a random suffix, which the default subnets repeat and no rendering can know.
generated(name) if {
	lib.rendered
	regex.match(`-[a-z0-9]{5}-(node-|controlplane-)?subnet(-\d+)?$`, trim_prefix(name, lib.cluster.metadata.name))
}
