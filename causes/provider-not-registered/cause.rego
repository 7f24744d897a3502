# METADATA
# title: The subscription has not registered a resource provider
# description: >-
#   A new subscription must register each resource provider before its first use.
# related_resources:
# - https://github.com/Azure/azure-cli/issues/21899
# custom:
#   order: 130
#   symptoms:
#   - MissingSubscriptionRegistration
#   - SubscriptionNotRegistered
#   - not registered to use namespace
#   fix: >-
#     az provider register -n <namespace>
package causes["provider-not-registered"]

import data.diagnosis

codes := {"MissingSubscriptionRegistration", "SubscriptionNotRegistered"}

sentences := `not registered to use namespace`

findings contains {"signal": signal, "message": "The subscription has not registered a resource provider.", "fix": fix} if {
	some signal in diagnosis.told_by(codes, sentences)
	provider := diagnosis.extract(`\b(Microsoft\.\w+)`, signal.azure.sentence, "<namespace>")
	fix := sprintf("az provider register -n %s", [provider])
}
