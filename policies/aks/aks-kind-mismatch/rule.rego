# METADATA
# title: Kinds of different families are mixed
# description: >-
#   CAPZ has two families of kinds for AKS, AzureManaged and AzureASOManaged, and a cluster's infrastructure, control
#   plane and node pools must all be of one. A reference that is not set is left alone, and so is an AzureMachinePool
#   beside an AzureManagedControlPlane, which is how self-managed nodes join AKS. A MachineDeployment cannot: its
#   AzureMachines wait for an AzureCluster.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/azureasomanagedcluster_controller.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/azuremanagedcluster_controller.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/helpers.go
# custom:
#   kinds: [Cluster, MachinePool, MachineDeployment]
#   basis: certain
#   symptoms:
#   - cannot be used without AzureASOManaged
#   - failed to get control plane ref
#   - unsupported infrastructure type
#   - AzureCluster is not available yet
#   fix: use the kinds of one family for the infrastructure, the control plane and the pools
package rules.aks["aks-kind-mismatch"]

import data.lib.known

findings contains {
	"path": ["spec", "controlPlaneRef", "kind"],
	"message": sprintf("%s works only with %s, not %s, so the cluster will not start.", [infrastructure, wanted, plane]),
	"fix": sprintf("use an %s, or infrastructure of the control plane's family", [wanted]),
} if {
	wanted := plane_for[input.object.spec.infrastructureRef.kind]
	wanted != plane
}

findings contains {
	"path": ["spec", "infrastructureRef", "kind"],
	"basis": basis,
	"message": sprintf("%s needs an %s, not %s, or the cluster will not start.", [plane, wanted, infrastructure]),
	"fix": sprintf("use an %s, or a control plane of the infrastructure's family", [wanted]),
} if {
	pool_for[input.object.spec.controlPlaneRef.kind]
	not plane_for[infrastructure]
	some wanted, its_plane in plane_for
	its_plane == plane
	basis := {"AzureASOManagedCluster": "certain", "AzureManagedCluster": "likely"}[wanted]
}

findings contains {
	"path": ["spec", "template", "spec", "infrastructureRef", "kind"],
	"basis": "related",
	"message": sprintf("an %s cannot join a cluster whose control plane is of kind %s.", [pool, cluster_plane]),
	"fix": sprintf("use an %s", [object.get(pool_for, cluster_plane, "AzureMachinePool")]),
} if {
	input.object.kind == "MachinePool"
	pool := input.object.spec.template.spec.infrastructureRef.kind
	cluster_plane := kind_of(input.cluster.Cluster[0].spec.controlPlaneRef)
	misfit(pool, cluster_plane)
}

findings contains {
	"path": ["spec", "template", "spec", "infrastructureRef", "kind"],
	"basis": "related",
	"message": sprintf("AzureMachines need an AzureCluster, and this cluster stands on an %s, so no VM will be created.", [kind]),
	"fix": sprintf("use a MachinePool with an %s", [pool]),
} if {
	kind := input.cluster.Cluster[0].spec.infrastructureRef.kind
	pool := pool_for[plane_for[kind]]
	input.object.kind == "MachineDeployment"
	input.object.spec.template.spec.infrastructureRef.kind == "AzureMachineTemplate"
}

plane_for := {
	"AzureManagedCluster": "AzureManagedControlPlane",
	"AzureASOManagedCluster": "AzureASOManagedControlPlane",
}

pool_for := {
	"AzureManagedControlPlane": "AzureManagedMachinePool",
	"AzureASOManagedControlPlane": "AzureASOManagedMachinePool",
}

infrastructure := kind_of(input.object.spec.infrastructureRef)

plane := kind_of(input.object.spec.controlPlaneRef)

# ref-wrong-kind reports a template.
kind_of(ref) := ref.kind if {
	known.literal(ref.kind)
	ref.kind != ""
	not endswith(ref.kind, "Template")
}

misfit("AzureMachinePool", "AzureASOManagedControlPlane")

misfit(pool, cluster_plane) if {
	pool in pool_for
	pool != object.get(pool_for, cluster_plane, "")
}
