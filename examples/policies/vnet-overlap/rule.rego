# METADATA
# title: Two virtual networks overlap
# description: Networks that share an address can never be peered. Clusters that share one network are left alone.
# custom:
#   kinds: [AzureCluster, AzureManagedControlPlane, AzureASOManagedCluster, AzureASOManagedControlPlane]
#   fix: ask the network team for a free range
package rules.custom["vnet-overlap"]

import data.lib.azure

fleet_keys contains {"cidr": network.value, "owner": network.id, "path": network.path} if some network in azure.networks

findings contains {
	"path": match.key.path,
	"key": match.key.cidr,
	"message": sprintf("%s overlaps the network of %s", [match.key.cidr, other(match)]),
} if {
	some match in input.fleet
}

other(match) := "a cluster in another namespace" if {
	match.otherNamespace
} else := sprintf("%s/%s, which is %s", [match.kind, match.name, match.theirs.cidr])
