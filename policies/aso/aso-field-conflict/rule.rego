# METADATA
# title: Embedded field conflicts with what CAPZ sets
# description: >-
#   CAPZ writes the versions, address ranges, pools and node counts of Cluster API's objects into the embedded
#   ManagedCluster and ManagedClustersAgentPool, and stops reconciling when it finds another value there. The same value
#   is accepted, and so is any value where Cluster API's field is unset. Under autoscaling, count is compared only until
#   the pool exists, and so only warns. So does a count against the one replica that a MachinePool gets by default.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/pkg/mutators/azureasomanagedcontrolplane.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/pkg/mutators/azureasomanagedmachinepool.go
# custom:
#   kinds: [AzureASOManagedControlPlane, AzureASOManagedMachinePool]
#   basis: related
#   symptoms:
#   - "incompatible value: value at"
#   - replicas are already being managed by
#   fix: remove the embedded field, and set the value on Cluster API's object alone
package rules.aso["aso-field-conflict"]

import data.lib
import data.lib.aks
import data.lib.aso
import data.lib.cidr

findings contains {
	"path": path,
	"basis": wanted.basis,
	"key": name,
	"message": sprintf(
		"%s is %s, but CAPZ must set it to %s from %s, and will stop reconciling.",
		[name, json.marshal(value), json.marshal(wanted.value), wanted.source],
	),
	"fix": sprintf("remove %s, and set the value only in %s", [name, wanted.source]),
	"rewrite": [{"op": "remove", "path": lib.pointer(path)}],
} if {
	some wanted in imposed
	name := wanted.name
	path := array.flatten([embedded.path, "spec", split(name, ".")])
	value := object.get(input.object, path, null)
	value != wanted.value
	settled(value)
	settled(wanted.value)
	wanted.value != ""
}

findings contains {
	"path": array.concat(managed_cluster.path, ["spec", "agentPoolProfiles"]),
	"basis": "certain",
	"message": "the ManagedCluster has agentPoolProfiles. CAPZ builds that list itself, and will stop reconciling.",
	"fix": "remove agentPoolProfiles, and give each pool a MachinePool and an AzureASOManagedMachinePool",
} if {
	managed_cluster.value.spec.agentPoolProfiles
}

findings contains {
	"path": array.concat(agent_pool.path, ["spec", "enableAutoScaling"]),
	"message": sprintf("AKS is to scale this pool, but its MachinePool says that %q does. CAPZ will stop.", [manager]),
	"fix": "remove the MachinePool's annotation cluster.x-k8s.io/replicas-managed-by, or turn enableAutoScaling off",
} if {
	agent_pool.value.spec.enableAutoScaling == true
	manager != "aks"
	settled(manager)
}

managed_cluster := aso.managed_cluster(input.object) if input.object.kind == "AzureASOManagedControlPlane"

agent_pool := aso.agent_pool(input.object) if input.object.kind == "AzureASOManagedMachinePool"

embedded := managed_cluster if {
	input.object.kind == "AzureASOManagedControlPlane"
} else := agent_pool

machine_pool := aks.machine_pools[0] if agent_pool

manager := machine_pool.metadata.annotations["cluster.x-k8s.io/replicas-managed-by"]

imposed contains {"name": "kubernetesVersion", "basis": "certain", "source": "spec.version", "value": bare(input.object.spec.version)}

imposed contains {
	"name": name,
	"basis": "related",
	"source": sprintf("the Cluster's spec.clusterNetwork.%s", [use]),
	"value": cidr.blocks(input.cluster.Cluster[0], use)[0],
} if {
	managed_cluster
	some use, name in {"services": "networkProfile.serviceCidr", "pods": "networkProfile.podCidr"}
}

imposed contains {
	"name": "orchestratorVersion",
	"basis": "related",
	"source": "the MachinePool's version",
	"value": bare(machine_pool.spec.template.spec.version),
}

imposed contains {"name": "count", "basis": count_basis, "source": "the MachinePool's replicas", "value": machine_pool.spec.replicas}

# Cluster API's default. A pool that exists may have been scaled since.
imposed contains {"name": "count", "basis": "likely", "source": "the MachinePool's replicas", "value": 1} if {
	not "replicas" in object.keys(machine_pool.spec)
	not machine_pool.metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size"]
}

default count_basis := "related"

count_basis := "likely" if {
	agent_pool.value.spec.enableAutoScaling
} else := "likely" if {
	manager != "aks"
}

bare(version) := trim_prefix(version, "v") if is_string(version)

settled(value) if {
	value != null
	not contains(json.marshal(value), "${")
}
