# METADATA
# title: A protected cluster is deleted
# description: >-
#   The Cluster has the annotation `capz-guard.dev/protect: "true"`. That protects it, the infrastructure and control
#   plane objects that it names, and the ResourceGroup and ManagedCluster that those embed, since deleting any of them
#   destroys the cluster in Azure. This is the only deletion that is ever refused. Controllers, clusterctl move and the
#   deletion of a namespace pass.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/azurecluster_reconciler.go
# custom:
#   kinds:
#   - Cluster
#   - AzureCluster
#   - AzureManagedCluster
#   - AzureManagedControlPlane
#   - AzureASOManagedCluster
#   - AzureASOManagedControlPlane
#   - KubeadmControlPlane
#   - RKE2ControlPlane
#   - KThreesControlPlane
#   - K0sControlPlane
#   basis: certain
#   operations: [UPDATE, DELETE]
#   symptoms:
#   - is protected from deletion
#   fix: if that is meant, first remove the annotation capz-guard.dev/protect from the Cluster, in a change of its own
package rules.deletion["cluster-protected"]

import data.lib
import data.lib.deletion

findings contains {"message": $"Cluster/{lib.cluster.metadata.name} is protected from deletion, and {loss}."} if {
	lib.cluster.metadata.annotations["capz-guard.dev/protect"] == "true"
	not lib.cluster.metadata.deletionTimestamp
	not deletion.expected
	essential
	some loss in losses
}

essential if input.object.kind == "Cluster"

essential if {
	some name in ["infrastructureRef", "controlPlaneRef"]
	lib.cluster.spec[name].kind == input.object.kind
	lib.cluster.spec[name].name == input.object.metadata.name
}

losses contains $"deleting this {input.object.kind} destroys it" if input.request.operation == "DELETE"

losses contains $"taking the {resource.kind} {resource.metadata.name} out of spec.resources destroys it" if {
	input.request.operation == "UPDATE"
	object.get(input.object.spec, "resources", []) != null
	some resource in input.request.oldObject.spec.resources
	resource.kind in {"ResourceGroup", "ManagedCluster"}
	not [resource.kind, resource.metadata.name] in kept
	not reconcile_policy(resource) in {"skip", "detach-on-delete"}
}

kept contains [resource.kind, resource.metadata.name] if some resource in input.object.spec.resources

reconcile_policy(resource) := object.get(resource, ["metadata", "annotations", "serviceoperator.azure.com/reconcile-policy"], "")
