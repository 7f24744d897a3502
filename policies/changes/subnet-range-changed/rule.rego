# METADATA
# title: The range of a subnet changes
# description: >-
#   Once CAPZ has built a VNet, it tags it as its own in the AzureCluster, and refuses any change to the ranges of its
#   subnets. Files do not show that tag, so this warns. Where the tag is seen, the refusal is CAPZ's own, which
#   upstream-azure-cluster predicts. The rule is silent for a VNet that exists already, and for a first
#   range in one that may.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azurecluster_validation.go
# custom:
#   kinds: [AzureCluster]
#   basis: likely
#   operations: [UPDATE]
#   symptoms:
#   - "CIDRBlocks: Invalid value"
#   fix: keep the range. For more addresses, add a subnet under another name and move the machines to it with subnetName
package rules.changes["subnet-range-changed"]

import data.lib

findings contains {
	"path": ["spec", "networkSpec", "subnets", i, "cidrBlocks"],
	"key": subnet.name,
	"message": $"the range of the subnet {subnet.name} changes from {concat(", ", before)}, which CAPZ refuses if it has built the VNet.",
} if {
	old := input.request.oldObject.spec.networkSpec
	old.subnets != input.object.spec.networkSpec.subnets
	not old.vnet.tags[$"sigs.k8s.io_cluster-api-provider-azure_cluster_{input.object.metadata.name}"]
	not old.vnet.id
	lib.vnet_owner != "user"
	some i, subnet in input.object.spec.networkSpec.subnets
	is_string(subnet.name)
	some j, earlier in old.subnets
	earlier.name == subnet.name
	[lib.vnet_owner, object.get(earlier, "cidrBlocks", [])] != ["either", []]
	before := lib.subnet_ranges(old.subnets, j)
	after := lib.subnet_ranges(input.object.spec.networkSpec.subnets, i)
	before != after
	not null in array.concat(before, after)
}
