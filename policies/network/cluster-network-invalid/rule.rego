# METADATA
# title: The pod or service range has the wrong size or family
# description: >-
#   Cluster API checks only that the ranges parse. kubeadm wants at most one of each IP family, a service range of 4 to 20
#   host bits, and, unless the controller manager has `allocate-node-cidrs: "false"`, a pod range that holds from 1 to
#   65,536 node ranges. Those are a /24 for IPv4 and a /64 for IPv6 by default. It only warns when the cloud provider's
#   chart hands the node ranges out, when there are fewer of them than nodes, and when pods and Services share no family.
#   Other control planes get only these warnings.
# related_resources:
# - https://github.com/kubernetes/kubernetes/blob/v1.34.1/cmd/kubeadm/app/apis/kubeadm/validation/validation.go
# - https://github.com/kubernetes-sigs/cloud-provider-azure/issues/4808
# custom:
#   kinds: [Cluster]
#   basis: certain
#   symptoms:
#   - specified service subnet is too large
#   - specified --service-cluster-ip-range is too large
#   - is smaller than the size of node subnet with mask
#   - expected one (IPv4 or IPv6) CIDR or two CIDRs from each family
#   - CIDR allocation failed; there are no remaining CIDRs left to allocate
#   - CIDRNotAvailable
#   fix: resize the range; 192.168.0.0/16 for pods and 10.96.0.0/12 for Services fit most clusters
package rules.network["cluster-network-invalid"]

import data.facts
import data.lib
import data.lib.cidr
import data.lib.known

findings contains {
	"path": path(use, i),
	"message": sprintf("%s is the second range of its IP family for %s, so kubeadm will not start.", [block, use]),
	"fix": "keep one range, or one for IPv4 and one for IPv6",
} if {
	on_kubeadm
	some use in ["pods", "services"]
	network[use].cidrBlocks[1]
	some i, block in network[use].cidrBlocks
	some earlier in array.slice(network[use].cidrBlocks, 0, i)
	cidr.address_bits(earlier) == cidr.address_bits(block)
}

findings contains {
	"path": path("services", i),
	"message": sprintf("the service range %s has %d host bits, and kubeadm starts only with 4 to 20.", [block, size]),
	"fix": sprintf("use a prefix from /%d to /%d", [cidr.address_bits(block) - 20, cidr.address_bits(block) - 4]),
} if {
	on_kubeadm
	some i, block in network.services.cidrBlocks
	size := cidr.address_bits(block) - cidr.prefix(block)
	size != max({4, min({size, 20})})
}

findings contains {
	"path": path("pods", i),
	"key": block,
	"basis": object.get(problem, "basis", allocator.basis),
	"message": sprintf("each node takes a /%d of the pod range %s, %s.", [mask, block, problem.text]),
	"fix": sprintf("use a prefix from /%d to /%d, or set the size of the nodes' ranges", [mask - 16, mask - 8]),
} if {
	some i, block in network.pods.cidrBlocks
	not endswith(block, ".0.0/16") # the usual one
	mask := node_mask(cidr.address_bits(block))
	problem := size_problem(mask - cidr.prefix(block))
}

findings contains {
	"path": path("pods", 0),
	"basis": "likely",
	"message": "the pod ranges and the service ranges have no IP family in common, so pods will reach no Service.",
	"fix": "give the Cluster a service range of the pods' family",
} if {
	contains(sprintf("%v", [network]), "::") # without IPv6, all are of one family
	lib.self_managed
	pods := families(network.pods.cidrBlocks)
	services := families(known.get(network, ["services", "cidrBlocks"], ["10.96.0.0/12"]))
	pods & services == set()
}

network := input.object.spec.clusterNetwork

path(use, i) := ["spec", "clusterNetwork", use, "cidrBlocks", i]

on_kubeadm if {
	input.object.spec.controlPlaneRef.kind == "KubeadmControlPlane"
	lib.self_managed
}

families(blocks) := {cidr.address_bits(block) | some block in blocks} if {
	blocks[0]
	every block in blocks {
		cidr.valid(block)
	}
}

size_problem(spare) := {"text": "which is smaller than that, so the cluster will not start"} if {
	spare < 0
} else := {"text": "which holds more than the 65,536 that can be tracked, so the cluster will not start"} if {
	spare > 16
} else := {"basis": "likely", "text": sprintf("which has room for only %d", [room])} if {
	spare < 8
	room := bits.lsh(1, spare)
	room < max({2, nodes})
}

nodes := sum([group.owner.spec.replicas | some group in input.groups; is_number(group.owner.spec.replicas)])

# What hands the node ranges out, with the sizes that it is told to use.
allocator := {"basis": "related", "settings": manager_args} if {
	on_kubeadm
	not object.get(manager_args, "allocate-node-cidrs", "true") in {"false", null}
} else := {"basis": "likely", "settings": settings} if {
	some addon in input.addons
	addon.chart == facts.ccm.chart
	addon.valuesComplete
	settings := known.get(addon.values, ["cloudControllerManager"], {})
	object.get(settings, "allocateNodeCidrs", true) in {true, "true"}
}

manager_args := {arg.name: arg.value | some arg in lib.extra_args(spec, ["clusterConfiguration", "controllerManager", "extraArgs"])} if {
	[plane] := input.cluster.KubeadmControlPlane
	spec := lib.bootstrap_spec(plane)
	not null in known.get(spec.value, ["clusterConfiguration", "controllerManager", "extraArgs"], [])
}

node_mask(length) := {32: 24, 128: 64}[length] if {
	every name, _ in allocator.settings {
		not regex.match(`(?i)node-?cidr-?mask`, name)
	}
} else := to_number(value) if {
	value := allocator.settings[{32: "node-cidr-mask-size-ipv4", 128: "node-cidr-mask-size-ipv6"}[length]]
	is_string(value)
	regex.match(`^[1-9]\d*$`, value)
}
