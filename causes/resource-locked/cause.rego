# METADATA
# title: A lock in Azure forbids the change
# description: >-
#   A management lock keeps a resource from being changed or deleted. During a deletion only the ASO object shows
#   it, while CAPZ says `group deleting`. ASO tries again very slowly.
# related_resources:
# - https://github.com/Azure/azure-service-operator/blob/main/v2/internal/reconcilers/arm/errorclassification/error_classifier.go
# custom:
#   order: 220
#   symptoms:
#   - ScopeLocked
#   - following scope(s) are locked
#   fix: >-
#     find the lock with `az lock list -g <group>`, and have its owner lift it; ASO tries again very slowly
package causes["resource-locked"]

import data.diagnosis

codes := {"ScopeLocked"}

sentences := `scope\(s\) are locked`

findings contains {"signal": signal, "message": "A lock in Azure keeps the resource from being changed or deleted."} if {
	some signal in diagnosis.told_by(codes, sentences)
}
