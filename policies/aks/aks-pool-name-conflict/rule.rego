# METADATA
# title: Node pool's name in Azure is taken or not valid
# description: >-
#   Two pools of one cluster with the same name in Azure overwrite one node pool, as happens when two pools of a topology
#   use a class that fixes the name. Nothing checks the name of an embedded ManagedClustersAgentPool until it is
#   applied, and CAPZ copies its azureName into a new cluster's first request without defaulting it. Different clusters
#   may use the same names.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/managedmachinepool.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/pkg/mutators/azureasomanagedcontrolplane.go
# - https://github.com/Azure/azure-service-operator/blob/v2.18.0/v2/api/containerservice/v1api20250801/managed_clusters_agent_pool_types_gen.go
# custom:
#   kinds: [AzureManagedMachinePool, AzureASOManagedMachinePool]
#   basis: related
#   symptoms:
#   - agentPoolProfile.name is invalid
#   fix: give each pool a name of its own, of at most 12 lower-case letters and digits (6 on Windows), the first a letter
package rules.aks["aks-pool-name-conflict"]

import data.lib.aks
import data.lib.aso
import data.lib.known

findings contains {
	"path": written.path,
	"key": ["taken", name],
	"message": sprintf("another pool of this cluster is also called %q in Azure, and each will overwrite the other.", [name]),
	"fix": "give each pool a name of its own; in a ClusterClass, patch it for each pool, as from builtin.machinePool.topologyName",
} if {
	some other in aks.pools
	azure_name(other) == name
	not other.metadata.deletionTimestamp
}

findings contains {
	"path": written.path,
	"basis": "certain",
	"message": sprintf("%q is no valid name for this node pool, so it will not be created.", [name]),
	"fix": sprintf("set azureName to at most %d lower-case letters and digits, the first a letter", [longest]),
} if {
	invalid
}

findings contains {
	"path": written.path,
	"basis": "likely",
	"message": "the agent pool has no azureName. If it is created with its cluster, CAPZ sends it to AKS without a name.",
	"fix": "set spec.azureName of the ManagedClustersAgentPool",
} if {
	embedded
	written.value == ""
	not invalid
}

embedded if input.object.kind == "AzureASOManagedMachinePool"

written := aks.pool_field(input.object, "azureName")

name := azure_name(input.object)

default longest := 12

longest := 6 if {
	aks.pool_field(input.object, "osType").value == "Windows"
}

invalid if {
	embedded
	not regex.match(`^[a-z][a-z0-9]*$`, name)
}

invalid if {
	embedded
	count(name) > longest
}

azure_name(pool) := chosen if {
	chosen := or_default(aks.pool_field(pool, "azureName").value, pool)
	known.literal(chosen)
}

or_default(given, pool) := given if {
	given != ""
} else := pool.metadata.name if {
	pool.kind == "AzureManagedMachinePool"
} else := aso.agent_pool(pool).value.metadata.name
