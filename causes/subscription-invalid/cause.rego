# METADATA
# title: The subscription is unset, unknown or disabled
# description: >-
#   Azure does not know the subscription in the identity's tenant, has made it read-only, or the cluster names none.
#   The codes InvalidSubscriptionId and ReadOnlyDisabledSubscription were not checked against a report.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4557
# - https://github.com/kubernetes-sigs/cluster-api/issues/4065
# custom:
#   stage: identity
#   order: 70
#   explains: [controller-not-running, apiserver-unreachable]
#   rules: [subscription-id-missing, subscription-id-malformed, topology-subscription-unresolved]
#   symptoms:
#   - SubscriptionNotFound
#   - InvalidSubscriptionId
#   - ReadOnlyDisabledSubscription
#   - subscriptionID is not set
#   - The subscription '…' could not be found
#   fix: >-
#     check the ID, its state and its tenant with `az account show --subscription <id>`; the field cannot change, so
#     a wrong ID means recreating the cluster
package causes["subscription-invalid"]

import data.diagnosis

codes := {"SubscriptionNotFound", "InvalidSubscriptionId", "ReadOnlyDisabledSubscription"}

sentences := `subscriptionID (is not set|cannot be empty)|subscription (identifier )?'[^']*' (could not be found|is disabled|is malformed)`

findings contains {"signal": signal, "message": "The cluster has no subscription that Azure will work in."} if {
	some signal in diagnosis.told_by(codes, sentences)
}
