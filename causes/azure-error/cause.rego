# METADATA
# title: Azure reports another error
# description: >-
#   Azure refuses a request with a code that no other cause knows. The code and its sentence are quoted, and nothing
#   is guessed. An error that passes by itself, such as a status 5xx or another operation in progress, gets 20 minutes,
#   or 60 on AKS.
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

findings contains object.union(advice(signal), {"signal": signal, "message": message, "variant": variant}) if {
	some signal in diagnosis.errors
	code := array.reverse(signal.azure.codes)[0]
	resource := diagnosis.extract(`resource (\S+) \(service: `, signal.message, diagnosis.name(diagnosis.about(signal)))
	message := sprintf("Azure answers %s for %s.", [code, resource])

	# The same error differs from machine to machine only in names and IDs.
	variant := concat(" ", [code, regex.replace(signal.azure.sentence, `\S*[\d/-]\S*`, "")])
}

advice(signal) := {
	"wait": diagnosis.retry_wait(signal),
	"fix": "retries have not helped: look for an outage, or a hanging operation (az monitor activity-log list -g <group>)",
} if {
	diagnosis.transient(signal)
} else := {"fix": "create the first of userAssignedIdentities, or mend its providerID (for Machines, in a new template)"} if {
	contains(signal.message, "failed to get user-assigned identity ClientID")
} else := {}
