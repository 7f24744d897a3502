# METADATA
# title: The AzureClusterIdentity or its Secret does not exist
# description: >-
#   CAPZ reads the identity and its Secret before anything else, a deletion too. It reports the failure only in an
#   Event, and for AKS only in its log. Five minutes are allowed for them to arrive.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/identity.go
# custom:
#   stage: identity
#   order: 50
#   explains: [controller-not-running]
#   rules: [identity-ref-unresolved, identity-secret-invalid, aso-credential-unresolved]
#   symptoms:
#   - failed to retrieve AzureClusterIdentity
#   - Unable to fetch ClientSecret
#   - CreateClusterScopeFailed
#   fix: >-
#     create what the evidence names; a deletion needs it too
package causes["identity-not-found"]

import data.diagnosis

sentences := concat("|", [
	`failed to retrieve AzureClusterIdentity`,
	`Unable to fetch ClientSecret`,
	`AzureClusterIdentity\S* \S+ not found`,
	`from empty identityName`,
	`credential secret not found`,
])

findings contains {
	"signal": signal,
	"message": "The identity or its Secret cannot be read, so nothing can be done in Azure.",
	"wait": diagnosis.wait("its identity", diagnosis.about(signal).age, diagnosis.limits.touch),
} if {
	some signal in diagnosis.told_by(set(), sentences)
}
