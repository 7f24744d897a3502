# METADATA
# title: AKS cluster brings its own CNI, and has none
# description: >-
#   With the network plugin none, AKS installs no CNI, and no node becomes Ready until something else does. The rule is
#   silent when an add-on selects the Cluster that installs a CNI or might, when the Cluster has a label that names a CNI
#   or the annotation capz-guard.dev/cni, when the cluster has an AKS extension, which may install anything, and until
#   the Cluster is seen.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/managedclusters/spec.go
# custom:
#   kinds: [AzureManagedControlPlane, AzureASOManagedControlPlane]
#   basis: absent
#   symptoms:
#   - cni plugin not initialized
#   fix: >-
#     add a CNI add-on that selects the Cluster, or, if you install it another way, add this line under the
#     Cluster's metadata.annotations: `capz-guard.dev/cni: manual`
package rules.aks["aks-byo-cni-missing"]

import data.lib
import data.lib.aks
import data.lib.aso

findings contains {
	"path": plugin.path,
	"message": "networkPlugin is none and no add-on installs a CNI, so the nodes will never become Ready.",
	"awaits": true,
} if {
	plugin := aks.network_field(input.object, "networkPlugin")
	plugin.value == "none"
	lib.cluster
	not lib.cni_annotated
	count(lib.cni_labels) == 0
	not lib.cni_addon
	not extended
}

extended if input.object.spec.extensions != []

extended if {
	some holder in array.flatten([input.object, aks.pools, [other | some other in input.cluster.AzureASOManagedCluster]])
	some resource in holder.spec.resources
	aso.group(resource) == "kubernetesconfiguration.azure.com"
}
