# METADATA
# title: Two clusters get one VNet or NAT gateway object
# description: >-
#   CAPZ keeps each VNet and NAT gateway as an ASO object in the cluster's namespace, named after the Azure resource
#   alone. Two clusters of one namespace that use the same name in different resource groups then meet in one object, and
#   the second gets none. A ClusterClass that fixes a gateway's name does that to all its clusters but the first. A VNet
#   that both really share is left alone.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/natgateways/spec.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/virtualnetworks/spec.go
# - https://github.com/rancher/turtles/issues/1403
# custom:
#   kinds: [AzureCluster]
#   basis: likely
#   symptoms:
#   - "updating 'spec.owner.name' is not allowed"
#   - only the first cluster of a class gets a NAT gateway
#   fix: "put the cluster's name in the name, or leave it out so that CAPZ does"
package rules.network["network-name-shared"]

import data.lib
import data.lib.known

findings contains {
	"path": own.path,
	"key": [own.kind, own.name],
	"message": sprintf("AzureCluster %s has a %s named %q too, in another resource group. Only one of the two will get it.", [
		other.metadata.name,
		own.kind, own.name,
	]),
} if {
	some other in input.cluster.AzureCluster
	group(other) != group(input.object)
	some own in named(input.object)
	some theirs in named(other)
	[own.kind, lower(own.name)] == [theirs.kind, lower(theirs.name)]
}

findings contains {
	"path": own.path,
	"key": [own.kind, own.name],
	"message": sprintf("the class gives each cluster a NAT gateway named %q, and only one in a namespace will get it.", [own.name]),
} if {
	input.topology.template
	lib.vnet_owner != "user"
	some own in named(input.object)
	own.kind == "NAT gateway"
	not contains(own.name, lib.cluster.metadata.name)
	every written in input.topology.patched {
		array.slice(own.path, 0, count(written.path)) != written.path
	}
}

group(cluster) := lower([name | some name in [known.get(cluster, ["spec", "resourceGroup"], ""), cluster.metadata.name]; name != ""][0])

named(cluster) := [entry | some entry in entries; known.literal(entry.name); entry.name != ""] if {
	network := cluster.spec.networkSpec
	entries := array.concat(
		[{"kind": "VNet", "name": network.vnet.name, "path": ["spec", "networkSpec", "vnet", "name"]} | network.vnet],
		[{"kind": "NAT gateway", "name": subnet.natGateway.name, "path": ["spec", "networkSpec", "subnets", i, "natGateway", "name"]} |
			some i, subnet in network.subnets
		],
	)
}
