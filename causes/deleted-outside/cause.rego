# METADATA
# title: A resource was deleted in Azure
# description: >-
#   A VM is gone, because it was deleted by hand or evicted. Or Azure does not find the parent of a resource, such
#   as an AKS cluster or a resource group, while its object is still Ready.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/1039
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4570
# custom:
#   order: 230
#   explains: [apiserver-unreachable, control-plane-unhealthy]
#   symptoms:
#   - VM with provider id … has been deleted
#   - ParentResourceNotFound
#   - ResourceGroupNotFound
#   - Resource group '…' could not be found
#   - Microsoft.ContainerService/managedClusters/… under resource group '…' was not found
#   fix: >-
#     delete the Machine, so that it is replaced
package causes["deleted-outside"]

import data.diagnosis

findings contains {"signal": signal, "message": message} if {
	some signal in diagnosis.told_by(set(), `VM with provider id .* has been deleted`)
	message := "The VM was deleted in Azure, by hand or by an eviction, and CAPZ will not make it again."
}

findings contains {"signal": signal, "message": message, "fix": fix} if {
	some signal in diagnosis.told_by({"ResourceNotFound", "ParentResourceNotFound", "ResourceGroupNotFound"}, sentences)
	parent := ready_parent(diagnosis.about(signal), signal)
	message := sprintf("%s is Ready here, but gone from Azure: it was deleted there.", [diagnosis.name(parent)])
	fix := "have ASO reconcile it, by changing an annotation of its ASO object; it comes back empty. Or delete the Cluster"
}

sentences := concat("|", [
	`managedClusters/\S+ under resource group \S+ was not found`,
	`Resource group \S+ could not be found`,
	`[Pp]arent resource \S+ (not|could not be) found`,
])

ready_parent(o, signal) := parents[0] if {
	o.aso
	parents := [parent |
		some id in o.parents
		parent := input.objects[id]
		parent.aso
		parent.conditions.Ready.status == "True"
	]
	count(parents) > 0
} else := diagnosis.cluster if {
	diagnosis.aks
	diagnosis.in_workers(o)
	diagnosis.initialized
} else := diagnosis.infrastructure if {
	not o.aso
	diagnosis.infrastructure.status.ready
	regex.match(`ResourceGroupNotFound|Resource group \S+ could not be found`, signal.message)
}
