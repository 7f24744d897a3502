# METADATA
# title: "The identity does not allow the cluster's namespace"
# description: >-
#   An AzureClusterIdentity serves only the namespaces that its allowedNamespaces admits, and none if that is unset.
#   CAPZ gives the reason with no message.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/helpers.go
# custom:
#   stage: identity
#   order: 60
#   explains: [controller-not-running]
#   rules: [identity-namespace-not-allowed]
#   symptoms:
#   - NamespaceNotAllowedByIdentity
#   - "list of allowed namespaces doesn't include current cluster namespace"
#   fix: >-
#     add the namespace to the identity's spec.allowedNamespaces
package causes["identity-namespace-denied"]

import data.diagnosis

findings contains {"signal": signal, "message": message, "fix": fix} if {
	some signal in diagnosis.errors
	regex.match(`NamespaceNotAllowedByIdentity|list of allowed namespaces doesn't include`, concat(" ", [signal.reason, signal.message]))
	o := diagnosis.about(signal)
	identity := object.get(o.spec, ["identityRef", "name"], "of this cluster")
	message := sprintf("The AzureClusterIdentity %s may not be used from the namespace %s.", [identity, o.namespace])
	fix := sprintf("add %s to spec.allowedNamespaces.list of the identity, or label the namespace for its selector", [o.namespace])
}
