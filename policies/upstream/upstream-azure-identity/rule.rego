# METADATA
# title: CAPZ will refuse the identity
# description: >-
#   CAPZ v1.26.0 refuses an AzureClusterIdentity with a field that belongs to another type, and any change of its type.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azureclusteridentity_validation.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azureclusteridentity_webhook.go
# custom:
#   kinds: [AzureClusterIdentity]
#   basis: certain
#   symptoms: [can only be set when AzureClusterIdentity is of type]
#   fix: remove the fields of other types of identity
package rules.upstream["upstream-azure-identity"]

import data.upstream.capz
import data.upstream.changes

findings contains capz.refusal([key], $"is for the type {type} only", "remove it") if {
	some key, type in {
		"resourceID": "UserAssignedMSI",
		"userAssignedIdentityCredentialsPath": "UserAssignedIdentityCredential",
		"userAssignedIdentityCredentialsCloudType": "UserAssignedIdentityCredential",
	}
	capz.has(capz.given, [key])
	capz.get(capz.given, ["type"], "") != type
}

findings contains found if some found in changes.refusals({"type": "always"}, capz.old_given, capz.given)
