# METADATA
# title: Azure reports another error
# description: >-
#   Azure refuses a request with a code that no other cause knows. The code and its sentence are quoted, and nothing
#   is guessed.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/troubleshooting.md
# custom:
#   order: 280
#   rules:
#   - dns-label-invalid
#   - location-invalid
#   - os-disk
#   - data-disk-lun
#   - gen2-or-arm-size
#   - vm-size-capability
#   - cidr-overlap
#   - aks-cidr-overlap
#   symptoms:
#   - failed to create or update resource
#   - resource is not Ready
#   - ARMResourceNotFoundFix
#   fix: >-
#     do what Azure's sentence says; `az monitor activity-log list -g <group> --status Failed` has the whole request
package causes["azure-error"]

import data.diagnosis

findings contains {"signal": signal, "message": sprintf("Azure answers %s for %s.", [code, resource])} if {
	some signal in diagnosis.errors
	code := array.reverse(signal.azure.codes)[0]
	resource := diagnosis.extract(`resource (\S+) \(service: `, signal.message, diagnosis.name(diagnosis.about(signal)))
}
