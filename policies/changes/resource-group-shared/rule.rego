# METADATA
# title: Two clusters are in one resource group
# description: >-
#   CAPZ deletes the resource group that it has made for a cluster, with all that is in it, when that cluster is deleted.
#   A cluster that was copied from another often keeps its group. This only warns, since a group that was there before
#   either cluster is left alone.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/azurecluster_reconciler.go
# custom:
#   kinds: [AzureCluster, AzureManagedControlPlane, AzureASOManagedCluster]
#   basis: likely
#   symptoms:
#   - ResourceGroupBeingDeleted
#   fix: give the new cluster a resource group of its own
package rules.changes["resource-group-shared"]

import data.lib.known

findings contains {
	"path": match.key.path,
	"key": match.key.value,
	"message": $"{other(match)} is in the resource group {match.key.value} too, so deleting one cluster can delete the other.",
} if {
	some match in input.fleet
}

other(match) := "a cluster of another namespace" if {
	match.otherNamespace
} else := $"{match.kind}/{match.name}"

fleet_keys contains {"value": lower(group.name), "scope": group.scope, "path": group.path} if {
	not input.object.metadata.annotations["cluster.x-k8s.io/managed-by"]
	some group in groups
	known.literal(group.name)
	group.name != ""
	group.scope != ""
}

groups contains {"name": name, "scope": lower(input.object.spec.subscriptionID), "path": path} if {
	is_string(input.object.spec.subscriptionID)
	path := ["spec", {"AzureCluster": "resourceGroup", "AzureManagedControlPlane": "resourceGroupName"}[input.object.kind]]
	name := or_default(known.get(input.object, path, ""))
}

# The subscription of an ASO resource is that of its credential.
groups contains {"name": name, "scope": [input.object.metadata.namespace, credential], "path": ["spec", "resources", i]} if {
	some i, resource in input.object.spec.resources
	resource.kind == "ResourceGroup"
	annotations := known.get(resource, ["metadata", "annotations"], {})
	not object.get(annotations, "serviceoperator.azure.com/reconcile-policy", "") in {"skip", "detach-on-delete"}
	credential := object.get(annotations, "serviceoperator.azure.com/credential-from", "")
	name := known.get(resource, ["spec", "azureName"], resource.metadata.name)
}

or_default(name) := input.object.metadata.name if {
	name == ""
	input.object.kind == "AzureCluster"
} else := name
