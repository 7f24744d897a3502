# METADATA
# title: Identity does not exist
# description: >-
#   CAPZ loads the AzureClusterIdentity before anything else, so without it nothing is created, and deleting the
#   cluster hangs too. It is looked for in identityRef.namespace, or else in the namespace of the object that names it.
#   An identity that is being deleted takes no new clusters.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/identity.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4570
# custom:
#   kinds: [AzureCluster, AzureManagedControlPlane]
#   basis: absent
#   symptoms:
#   - failed to retrieve AzureClusterIdentity external object
#   fix: create the identity, or set spec.identityRef.name and spec.identityRef.namespace to those of one that exists
package rules.identity["identity-ref-unresolved"]

import data.lib
import data.lib.identity
import data.lib.known

path := ["spec", "identityRef", "name"]

wanted := identity.reference(input.object) if is_object(input.object.spec.identityRef)

findings contains {
	"path": path,
	"basis": "certain",
	"message": "spec.identityRef has no name, so CAPZ has no credential for this cluster.",
	"fix": "set spec.identityRef.name to the name of an AzureClusterIdentity",
} if {
	not identity.used
	wanted.name == ""
}

findings contains {
	"path": path,
	"message": sprintf(
		"there is no AzureClusterIdentity %q in namespace %q. CAPZ can neither create nor delete the cluster without it.",
		[wanted.name, wanted.namespace],
	),
	"awaits": true,
} if {
	not identity.used
	wanted.name != ""
	known.literal(wanted.name)
	known.literal(wanted.namespace)
}

findings contains {
	"path": path,
	"basis": "related",
	"message": sprintf("AzureClusterIdentity %q is being deleted, so CAPZ cannot use it for a new cluster.", [wanted.name]),
	"fix": "name another identity, or create this one again once it is gone",
} if {
	lib.creating
	identity.used.metadata.deletionTimestamp
}
