# METADATA
# title: A resource was deleted in Azure
# description: >-
#   A VM is gone, because it was deleted by hand or evicted. Or Azure does not find the parent of a resource, such
#   as an AKS cluster or a resource group, while its object is still Ready. If what Azure misses is something else
#   that the request names, such as an identity, the cause is azure-error.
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
#     for a VM, delete its Machine, so that it is replaced; for the cluster's own group or AKS cluster, have ASO make
#     it again; for anything else, mend the reference to it
package causes["deleted-outside"]

import data.diagnosis

findings contains {"signal": signal, "message": message} if {
	some signal in diagnosis.told_by(set(), `VM with provider id .* has been deleted`)
	message := "The VM was deleted in Azure, by hand or by an eviction, and CAPZ will not make it again."
}

findings contains {"signal": signal, "message": message, "fix": fix} if {
	some signal in diagnosis.told_by({"ParentResourceNotFound"}, `(not|could not be) found`)
	parent := lost_parent(diagnosis.about(signal), signal)
	message := sprintf("%s is Ready here, but gone from Azure: it was deleted there.", [parent])
	fix := concat("", [
		"ASO makes what it manages again, empty, at its next sync or after ",
		"`kubectl rollout restart -n capz-system deployment/azureserviceoperator-controller-manager`",
	])
}

lost_parent(o, signal) := diagnosis.name(lost[0]) if {
	o.aso
	lost := [parent |
		some id in (graph.reachable(aso_parents, {o.id}) - {o.id})
		parent := input.objects[id]
		parent.conditions.Ready.status == "True"
		misses(signal, parent)
	]
	count(lost) > 0
} else := diagnosis.name(diagnosis.cluster) if {
	not o.aso
	diagnosis.aks
	diagnosis.in_workers(o)
	diagnosis.initialized
	misses_aks(signal)
} else := sprintf("The resource group of %s", [diagnosis.name(diagnosis.infrastructure)]) if {
	not o.aso
	diagnosis.infrastructure.status.ready
	misses_group(signal, diagnosis.infrastructure.spec.resourceGroup)
}

aso_parents[o.id] := [id | some id in o.parents; input.objects[id].aso] if {
	some o in input.objects
	o.aso
}

misses(signal, parent) if {
	parent.kind == "ResourceGroup"
	misses_group(signal, azure_name(parent))
}

misses(signal, parent) if {
	path := sprintf("/%ss/%s' under resource group", [parent.kind, azure_name(parent)])
	contains(lower(signal.message), lower(path))
}

misses(signal, parent) if {
	misses_parent(signal)
	parent.id in diagnosis.about(signal).parents
}

misses_aks(signal) if regex.match(`(?i)/managedClusters/[\w-]+' under resource group`, signal.message)

misses_aks(signal) if misses_group(signal, diagnosis.control_plane.spec.resourceGroupName)

misses_aks(signal) if misses_parent(signal)

misses_group(signal, name) if contains(lower(signal.message), lower(sprintf("resource group '%s' could not be found", [name])))

misses_parent(signal) if "ParentResourceNotFound" in signal.azure.codes

misses_parent(signal) if regex.match(`[Pp]arent resource \S+ (not|could not be) found`, signal.message)

azure_name(o) := object.get(o.spec, "azureName", o.name)
