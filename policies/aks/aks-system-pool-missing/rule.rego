# METADATA
# title: AKS cluster has no system pool
# description: >-
#   AKS creates a cluster only together with a pool whose mode is System. Upstream guards only the removal of the last
#   one, and only for the AzureManaged kinds. The pools normally follow in the same apply, so the webhook is quiet on
#   creation. A control plane that is already initialized, such as an adopted one, a ManagedCluster with the
#   reconcile policy skip, and AKS Automatic are left alone.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/managedcontrolplane.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/pkg/mutators/azureasomanagedcontrolplane.go
# custom:
#   kinds: [AzureManagedControlPlane, AzureASOManagedControlPlane]
#   basis: absent
#   operations: [UPDATE]
#   symptoms:
#   - require at least 1 system node pool
#   - MustDefineAtLeastOneSystemPool
#   fix: set the mode of one Linux pool to System, or add such a pool
package rules.aks["aks-system-pool-missing"]

import data.lib.aks
import data.lib.aso
import data.lib.known

findings contains {
	"path": ["spec"],
	"message": "no pool has the mode System, so AKS will not create the cluster.",
	"awaits": true,
} if {
	not input.object.status.initialized
	input.cluster.Cluster
	count(aks.pools) == count(named_pools)
	not brings_pools
	every pool in aks.pools {
		user_pool(pool)
	}
}

user_pool(pool) if {
	mode := aks.pool_field(pool, "mode").value
	known.literal(mode)
	mode != "System"
}

named_pools := [owner |
	some owner in input.cluster.MachinePool
	object.get(owner, ["spec", "template", "spec", "infrastructureRef", "kind"], null) != "AzureMachinePool"
]

managed_cluster := aso.managed_cluster(input.object).value

brings_pools if {
	managed_cluster
	not ordinary_sku
}

# It exists already, with pools that no manifest shows.
brings_pools if managed_cluster.metadata.annotations["serviceoperator.azure.com/reconcile-policy"] == "skip"

# aso-field-conflict reports these.
brings_pools if managed_cluster.spec.agentPoolProfiles

ordinary_sku if known.get(managed_cluster, ["spec", "sku", "name"], "") != "Automatic"
