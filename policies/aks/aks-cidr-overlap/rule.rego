# METADATA
# title: AKS address ranges overlap
# description: >-
#   AKS refuses a service range that overlaps the subnet of the nodes. With kubenet or an overlay, the pod range must
#   avoid both. Overlap with the rest of the virtual network is left alone, and so is a pod range under plain Azure CNI,
#   which does not use it. With the ASO kinds, a subnet is known only when it is embedded in the same cluster.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azuremanagedcontrolplane_default.go
# custom:
#   kinds: [AzureManagedControlPlane, AzureASOManagedControlPlane]
#   basis: related
#   symptoms:
#   - ServiceCidrOverlapExistingSubnetsCidr
#   fix: move one of the ranges, so that they share no address
package rules.aks["aks-cidr-overlap"]

import data.lib.aks
import data.lib.cidr
import data.lib.known

findings contains overlap("service range", aks.service_range, "node subnet", subnet) if some subnet in subnets

findings contains overlap("pod range", pod_range, "node subnet", subnet) if {
	pod_range
	some subnet in subnets
}

findings contains overlap("pod range", pod_range, "service range", aks.service_range)

overlap(name, block, other_name, other) := {
	"path": path,
	"message": sprintf("the %s %s overlaps the %s %s, so AKS will refuse the cluster.", [name, block, other_name, other]),
} if {
	cidr.overlap(block, other)
}

subnet_path := ["spec", "virtualNetwork", "subnet", "cidrBlock"]

path := subnet_path if {
	input.object.kind == "AzureManagedControlPlane"
} else := aks.network_field(input.object, "serviceCidr").path

mode := aks.network_field(input.object, "networkPluginMode").value

pod_range := aks.pod_range if mode == "overlay"

pod_range := aks.pod_range if aks.network_field(input.object, "networkPlugin").value == "kubenet"

subnets contains block if {
	input.object.kind == "AzureManagedControlPlane"
	block := known.get(input.object, subnet_path, "")
	not defaulted_in_own_vnet(block)
}

subnets contains {"": "10.240.0.0/16", "overlay": "10.224.0.0/16"}[mode] if {
	input.object.kind == "AzureManagedControlPlane"
	known.get(input.object, subnet_path, "") == ""
	not own_vnet
}

subnets contains block if {
	input.object.kind == "AzureASOManagedControlPlane"
	some pool in aks.pools
	name := aks.pool_field(pool, "vnetSubnetReference").value.name
	some holder in holders
	some resource in holder.spec.resources
	resource.kind == "VirtualNetworksSubnet"
	resource.metadata.name == name
	some key in ["addressPrefix", "addressPrefixes"]
	some block in array.flatten([resource.spec[key]])
}

holders := array.flatten([input.object, aks.pools, [infrastructure |
	some infrastructure in input.cluster.AzureASOManagedCluster
	infrastructure.metadata.name == input.cluster.Cluster[0].spec.infrastructureRef.name
]])

# In a network that may exist already, a default says nothing of the real subnet.
defaulted_in_own_vnet(block) if {
	block in {"10.240.0.0/16", "10.224.0.0/16"}
	own_vnet
}

own_vnet if not input.object.spec.virtualNetwork.resourceGroup in {"", input.object.spec.resourceGroupName}

own_vnet if not input.object.spec.virtualNetwork.name in {"", input.object.metadata.name}
