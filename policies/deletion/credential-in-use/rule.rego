# METADATA
# title: Identity is deleted while clusters use it
# description: >-
#   CAPZ keeps a finalizer on an identity for each cluster that it has reconciled, so a deleted identity lingers, closed
#   to new clusters. Deleting its Secret or forcing the finalizers off then strands those clusters, and their deletion
#   hangs. This never denies, since the clusters may be next in the same command. It is silent when they are all being
#   deleted, in a terminating namespace, and during clusterctl move.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/helpers.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2269
# custom:
#   kinds: [AzureClusterIdentity]
#   basis: likely
#   operations: [DELETE]
#   symptoms:
#   - no new finalizers can be added if the object is being deleted
#   fix: >-
#     to rotate it, keep it and update its Secret or clientID, or first point each cluster's spec.identityRef at
#     another identity. To retire it with its clusters, wait until they are gone
package rules.deletion["credential-in-use"]

import data.lib.deletion
import data.lib.identity

findings contains {"message": sprintf(
	"this identity is still used by %s. Without it and its Secret, CAPZ can neither change nor delete them.",
	[concat(", ", users)],
)} if {
	not deletion.expected
	count(users) > 0
}

users contains described(user) if {
	some user in candidates
	identity.reference(user) == object.filter(input.object.metadata, ["namespace", "name"])
	not leaving(user)
}

candidates := array.concat(
	[user | some user in input.cluster.AzureCluster],
	[user | some user in input.cluster.AzureManagedControlPlane],
)

described(user) := concat("/", [user.kind, user.metadata.name]) if {
	user.metadata.namespace == input.object.metadata.namespace
} else := "clusters in other namespaces"

leaving(user) if user.metadata.deletionTimestamp

leaving(user) if {
	some cluster in input.cluster.Cluster
	cluster.metadata.deletionTimestamp
	cluster.metadata.namespace == user.metadata.namespace
	some name in ["infrastructureRef", "controlPlaneRef"]
	cluster.spec[name].kind == user.kind
	cluster.spec[name].name == user.metadata.name
}
