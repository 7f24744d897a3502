# METADATA
# title: An ID does not have the form that Azure gives it
# description: >-
#   Entra ID knows an application, a managed identity and a group by a GUID, and a tenant by a GUID or a domain. A disk
#   encryption set is named by its whole resource ID. CAPZ passes them all on unchecked. An application may also sign in
#   by its URI, and an empty ID is for identity-fields-incomplete to report.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/identity.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4570
# custom:
#   kinds:
#   - AzureClusterIdentity
#   - AzureManagedControlPlane
#   - AzureASOManagedControlPlane
#   - AzureMachine
#   - AzureMachineTemplate
#   - AzureMachinePool
#   basis: likely
#   symptoms:
#   - AADSTS700016
#   - was not found in the directory
#   - AADSTS900023
#   - is neither a valid DNS name, nor a valid external domain
#   - LinkedInvalidPropertyId
#   fix: copy the whole ID from Azure
package rules.identity["azure-id-malformed"]

import data.lib
import data.lib.aso
import data.lib.known

findings contains {"path": id.path, "message": sprintf("%q is not %s, so Azure will refuse it.", [id.value, form.name])} if {
	some id in ids
	known.literal(id.value)
	id.value != ""
	form := forms[id.form]
	not regex.match(form.pattern, trim_suffix(id.value, "\n"))
}

forms := {
	"guid": {"name": "a GUID", "pattern": `(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`},
	"client": {"name": "the GUID of an application or identity", "pattern": `(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^\w+://`},
	"tenant": {
		"name": "the GUID or domain of a tenant",
		"pattern": `(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^adfs$|^[\w-]+(\.[\w-]+)+$`,
	},
	"encryption": {
		"name": "the resource ID of a disk encryption set",
		"pattern": `(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\.Compute/diskEncryptionSets/[^/]+$`,
	},
}

ids contains {"path": ["spec", field], "value": value, "form": form} if {
	input.object.kind == "AzureClusterIdentity"
	input.object.spec.type != "UserAssignedIdentityCredential" # its file holds both
	some field, form in {"clientID": "client", "tenantID": "tenant"}
	value := input.object.spec[field]
}

ids contains {"path": ["spec", "aadProfile", "adminGroupObjectIDs", i], "value": id, "form": "guid"} if {
	some i, id in input.object.spec.aadProfile.adminGroupObjectIDs
}

ids contains {"path": array.concat(cluster.path, ["spec", "aadProfile", "adminGroupObjectIDs", i]), "value": id, "form": "guid"} if {
	input.object.kind == "AzureASOManagedControlPlane"
	cluster := aso.managed_cluster(input.object)
	some i, id in cluster.value.spec.aadProfile.adminGroupObjectIDs
}

ids contains encryption_set(["osDisk"], lib.vm.value.osDisk.managedDisk.diskEncryptionSet.id)

ids contains encryption_set(["dataDisks", i], disk.managedDisk.diskEncryptionSet.id) if some i, disk in lib.vm.value.dataDisks

encryption_set(disk, id) := {
	"path": array.flatten([lib.vm.path, disk, "managedDisk", "diskEncryptionSet", "id"]),
	"value": id, "form": "encryption",
}
