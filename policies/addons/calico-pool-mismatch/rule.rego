# METADATA
# title: Calico's pool lies outside the pod range
# description: >-
#   On kubeadm, Calico's operator compares each IP pool with the cluster's pod range, and installs nothing while one lies
#   outside it. Values that are copied from another cluster do that. The rule is silent for a pool that a template
#   computes.
# related_resources:
# - https://github.com/tigera/operator/tree/master/pkg/controller/ippool
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/templates/addons/cluster-api-helm/calico.yaml
# custom:
#   kinds: [Cluster]
#   basis: likely
#   symptoms:
#   - "is not within the platform's configured pod network CIDR"
#   fix: "take the pools' cidr from .Cluster.spec.clusterNetwork.pods.cidrBlocks in Calico's values"
package rules.addons["calico-pool-mismatch"]

import data.lib
import data.lib.cidr

findings contains {
	"path": ["spec", "clusterNetwork", "pods", "cidrBlocks"],
	"message": sprintf(
		"%s %s gives Calico the pool %s, outside the Cluster's pod range, so its operator will install nothing.",
		[addon.source.kind, addon.source.name, pool.cidr],
	),
} if {
	count(pools) > 0
	input.object.spec.controlPlaneRef.kind == "KubeadmControlPlane"
	lib.self_managed
	input.object.spec.clusterNetwork.pods.cidrBlocks[0]
	some [addon, pool] in pools
	every block in input.object.spec.clusterNetwork.pods.cidrBlocks {
		cidr.valid(block)
		not net.cidr_contains(block, pool.cidr)
	}
}

pools := [[addon, pool] |
	some addon in input.addons
	some pool in addon.values.installation.calicoNetwork.ipPools
	cidr.valid(pool.cidr)
]
