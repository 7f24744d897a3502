# METADATA
# title: Pod and service ranges overlap
# description: >-
#   Cluster API checks only that the ranges parse. Where they overlap, a pod and a Service can get one address, and one
#   of them is unreachable. The controller manager leaves a smaller service range out of the ranges that it gives to
#   nodes, so that only warns, unless Calico's chart is seen to hand out the whole pod range itself. Overlap with the
#   virtual network is left alone, as CAPZ's own dual-stack clusters have it. AKS clusters are judged by aks-cidr-overlap.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/webhooks/cluster.go
# - https://github.com/kubernetes-sigs/cloud-provider-azure/blob/v1.34.3/pkg/nodeipam/ipam/range_allocator.go
# custom:
#   kinds: [Cluster]
#   basis: certain
#   symptoms:
#   - some Services or pods are unreachable
#   fix: move one of the ranges, so that they share no address
package rules.network["cidr-overlap"]

import data.lib.cidr
import data.lib.known

findings contains {
	"path": ["spec", "clusterNetwork", "pods", "cidrBlocks", i],
	"key": [pods, services],
	"basis": outcome.basis,
	"message": sprintf("the pod range %s overlaps the service range %s, so %s.", [pods, services, outcome.effect]),
} if {
	input.object.spec.infrastructureRef.kind == "AzureCluster"
	some services in input.object.spec.clusterNetwork.services.cidrBlocks
	some i, pods in input.object.spec.clusterNetwork.pods.cidrBlocks
	cidr.overlap(pods, services)
	outcome := outcome_of(pods, services)
}

outcome_of(pods, services) := {"basis": "certain", "effect": "some pods or Services will be unreachable"} if {
	net.cidr_contains(services, pods)
} else := {"basis": "related", "effect": "Calico will give pods the addresses of Services"} if {
	some addon in input.addons
	addon.chart == "tigera-operator"
	".Cluster.spec.clusterNetwork.pods.cidrBlocks" in addon.valuesReads
	known.chart_value(addon, ["installation", "cni", "ipam", "type"], "Calico") == "Calico"
} else := {"basis": "likely", "effect": "pods can get the addresses of Services unless the CNI keeps to each node's podCIDR"}
