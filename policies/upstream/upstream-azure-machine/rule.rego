# METADATA
# title: CAPZ will refuse the machine, its template or the pool
# description: >-
#   What the webhooks of CAPZ v1.26.0 refuse in an AzureMachine, an AzureMachineTemplate or an AzureMachinePool, once they
#   have set their defaults: the image, disks, SSH key, identities, diagnostics and network interfaces, and a change to a
#   field that is fixed, which in a template is every one. It runs on files, and on what a ClusterClass renders.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremachine_validation.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremachine_webhook.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremachinetemplate_webhook.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/exp/webhooks/azuremachinepool_webhook.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azuremachine_default.go
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   symptoms:
#   - the SSH public key is not properly base64 encoded
#   - AzureMachineTemplate spec.template.spec field is immutable
#   - You must supply an ID, Marketplace or ComputeGallery image details
#   - the Storage Account Type for Managed Disk cannot be empty
#   fix: correct the field that the message names
package rules.upstream["upstream-azure-machine"]

import data.upstream.capz
import data.upstream.changes
import data.upstream.machine_defaults

# CAPZ checks the values of a pool at each request, and those of the other kinds when they are created.
findings contains found if {
	pool
	some found in (faults | pool_faults)
}

findings contains found if {
	not pool
	capz.creating
	some found in (faults | machine_faults)
}

findings contains found if {
	capz.updating
	some found in changed
}

pool if capz.kind == "AzureMachinePool"

spec := capz.given

vm := spec.template if {
	pool
} else := spec

in_vm(path) := array.concat(["template"], path) if {
	pool
} else := path

identity := capz.get(spec, ["identity"], "None")

role := spec.systemAssignedIdentityRole

# The checks of all three kinds.

faults contains capz.bad_ssh_key(in_vm(["sshPublicKey"]))

faults contains capz.refusal(in_vm(["image"]), "names no image", "give one of id, computeGallery and marketplace, or remove it") if {
	vm.image == {}
}

faults contains capz.refusal(in_vm(["image", sources[1]]), $"is set beside {sources[0]}", "keep one of the two") if {
	sources := [key | some key in ["id", "marketplace", "sharedGallery", "computeGallery"]; capz.has(vm.image, [key])]
}

faults contains capz.refusal(in_vm(["image", "id"]), "is empty", "give the ID of an image, or remove it") if vm.image.id == ""

faults contains capz.refusal(in_vm(["image", "computeGallery", given]), $"is set without {other}", "set both, or neither") if {
	gallery := vm.image.computeGallery
	some given, other in {"subscriptionID": "resourceGroup", "resourceGroup": "subscriptionID"}
	capz.has(gallery, [given])
	capz.lacks(gallery, [other])
}

faults contains capz.out_of_range(in_vm(["osDisk", "diskSizeGB"]), vm.osDisk.diskSizeGB, 1, 2048)

faults contains capz.misfit(in_vm(["osDisk", "managedDisk", "storageAccountType"]), storage_type(vm.osDisk), os_storage)

faults contains capz.refusal(in_vm(["osDisk", "managedDisk", "diskEncryptionSet"]), "is set on an ephemeral disk", fix) if {
	is_object(vm.osDisk.diffDiskSettings)
	is_object(vm.osDisk.managedDisk.diskEncryptionSet)
	fix := "remove it, or remove diffDiskSettings"
}

faults contains capz.refusal(in_vm(["osDisk", "managedDisk", "securityProfile", "diskEncryptionSet"]), "is of no use", fix) if {
	is_object(vm.osDisk.managedDisk.securityProfile.diskEncryptionSet)
	encryption != "DiskWithVMGuestState"
	fix := "remove it, or set securityEncryptionType to DiskWithVMGuestState"
}

faults contains capz.refusal(["identity"], "is not UserAssigned, though there are userAssignedIdentities", "set it to UserAssigned") if {
	is_array(spec.userAssignedIdentities)
	identity != "UserAssigned"
}

faults contains capz.refusal(["identity"], "is UserAssigned, but none is given", "add one under userAssignedIdentities") if {
	identity == "UserAssigned"
	capz.lacks(spec, ["userAssignedIdentities"])
}

faults contains capz.misfit(["userAssignedIdentities", i, "providerID"], entry.providerID, resource_id) if {
	some i, entry in spec.userAssignedIdentities
}

faults contains capz.refusal(["systemAssignedIdentityRole"], "is for a system-assigned identity", fix) if {
	is_object(role)
	identity != "SystemAssigned"
	fix := "remove it, or set identity to SystemAssigned"
}

faults contains capz.refusal(["roleAssignmentName"], "is set beside systemAssignedIdentityRole.name", "remove it") if {
	capz.has(role, ["name"])
	capz.has(spec, ["roleAssignmentName"])
}

faults contains capz.misfit(path, object.get(spec, path, null), guid) if {
	identity == "SystemAssigned"
	not capz.template
	some path in [["roleAssignmentName"], ["systemAssignedIdentityRole", "name"]]
}

faults contains capz.refusal(in_vm(["diagnostics", "boot", "userManaged"]), "is not set", "give it a storageAccountURI") if {
	vm.diagnostics.boot.storageAccountType == "UserManaged"
	capz.lacks(vm.diagnostics.boot, ["userManaged"])
}

faults contains capz.refusal(in_vm(["diagnostics", "boot", "userManaged"]), "is of no use", fix) if {
	vm.diagnostics.boot.storageAccountType in {"Managed", "Disabled"}
	capz.has(vm.diagnostics.boot, ["userManaged", "storageAccountURI"])
	fix := "remove it, or set storageAccountType to UserManaged"
}

faults contains beside_interfaces("subnetName")

beside_interfaces(key) := capz.refusal(in_vm([key]), "is set beside networkInterfaces", "move it into the first of those") if {
	is_array(vm.networkInterfaces)
	capz.has(vm, [key])
}

storage_type(disk) := capz.get(disk.managedDisk, ["storageAccountType"], "")

encryption := capz.get(vm.osDisk.managedDisk.securityProfile, ["securityEncryptionType"], "")

os_storage := {
	"pattern": `^(Standard_LRS|(StandardSSD|Premium)_[LZ]RS|PremiumV2_LRS)$`,
	"words": "Premium_LRS, Premium_ZRS, StandardSSD_LRS, StandardSSD_ZRS or Standard_LRS",
}

data_storage := {
	"pattern": `^((StandardSSD|Premium)_[LZ]RS|(Standard|PremiumV2|UltraSSD)_LRS)$`,
	"words": "Premium_LRS, Premium_ZRS, PremiumV2_LRS, StandardSSD_LRS, StandardSSD_ZRS, Standard_LRS or UltraSSD_LRS",
}

resource_id := {
	"pattern": `^(azure://)?/+(?i:subscriptions|providers)/+[^/]`,
	"words": "the whole ID of the resource, from /subscriptions/ on",
}

guid := {"pattern": `(?i)^((urn:uuid:|\{)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?|[0-9a-f]{32})$`, "words": "a GUID, or remove it"}

# The checks of an AzureMachine and of its template.

machine_faults contains beside_interfaces("acceleratedNetworking")

machine_faults contains capz.refusal(["networkInterfaces", i, "privateIPConfigs"], "is negative", "use 1 or more") if {
	some i, nic in vm.networkInterfaces
	capz.get(nic, ["privateIPConfigs"], 1) < 0
}

machine_faults contains capz.refusal(["osDisk", "osType"], "is empty", "set it to Linux or Windows") if {
	capz.lacks(vm.osDisk, ["osType"])
}

machine_faults contains capz.out_of_range(["dataDisks", i, "diskSizeGB"], disk.diskSizeGB, 4, 32767) if some i, disk in vm.dataDisks

machine_faults contains capz.out_of_range(["dataDisks", i, "lun"], disk.lun, 0, 63) if some i, disk in vm.dataDisks

machine_faults contains capz.misfit(["dataDisks", i, "managedDisk", "storageAccountType"], storage_type(disk), data_storage) if {
	some i, disk in vm.dataDisks
}

machine_faults contains capz.refusal(["dataDisks", i, "nameSuffix"], "is not set", "give the disk a suffix for its name") if {
	some i, disk in vm.dataDisks
	capz.lacks(disk, ["nameSuffix"])
}

machine_faults contains capz.refusal(["dataDisks", i, key], "is that of an earlier disk", "give each disk its own") if {
	vm.dataDisks[1]
	some key in ["lun", "nameSuffix"]
	some i in capz.repeats([capz.or_null(disk, [key], null) | some disk in vm.dataDisks])
}

machine_faults contains capz.refusal(["dataDisks", i, "cachingType"], "is not None on an Ultra disk", "set it to None") if {
	some i, disk in vm.dataDisks
	disk.managedDisk.storageAccountType == "UltraSSD_LRS"
	capz.get(disk, ["cachingType"], "None") != "None"
}

machine_faults contains capz.refusal(array.concat(["securityProfile"], need.path), problem, $"set it to {need.value}") if {
	is_object(vm.securityProfile)
	some need in confidential[encryption]
	capz.get(vm.securityProfile, need.path, false) != need.value
	problem := $"does not suit a disk that is encrypted as {encryption}"
}

machine_faults contains capz.misfit(["capacityReservationGroupID"], vm.capacityReservationGroupID, resource_id)

machine_faults contains capz.refusal(["vmExtensions"], "is set beside disableExtensionOperations", "remove one of the two") if {
	vm.disableExtensionOperations == true
	is_array(vm.vmExtensions)
}

machine_faults contains capz.refusal(path, "would be the same for every machine", "remove it") if {
	capz.template
	some path in [["roleAssignmentName"], ["systemAssignedIdentityRole", "name"]]
	capz.has(spec, path)
}

machine_faults contains capz.refusal(["systemAssignedIdentityRole", key], "is not set", "set both definitionID and scope") if {
	capz.template
	is_object(role)
	identity == "SystemAssigned"
	some key in ["definitionID", "scope"]
	capz.lacks(role, [key])
}

machine_faults contains capz.refusal_at(["metadata", "labels"], "do not name the cluster", $"add the label {label}") if {
	not capz.template
	label := "cluster.x-k8s.io/cluster-name"
	capz.lacks(capz.metadata, ["labels", label])
}

guest_state := [{"path": ["securityType"], "value": "ConfidentialVM"}, {"path": ["uefiSettings", "vTpmEnabled"], "value": true}]

confidential := {
	"VMGuestStateOnly": guest_state,
	"DiskWithVMGuestState": array.concat(guest_state, [
		{"path": ["uefiSettings", "secureBootEnabled"], "value": true},
		{"path": ["encryptionAtHost"], "value": false},
	]),
}

# The checks of an AzureMachinePool.

pool_faults contains capz.out_of_range(["template", "terminateNotificationTimeout"], vm.terminateNotificationTimeout, 5, 15)

pool_faults contains capz.refusal(["strategy", "rollingUpdate", "maxSurge"], "is 0 like maxUnavailable", "raise one of the two") if {
	spec.strategy.rollingUpdate.maxSurge == 0
	spec.strategy.rollingUpdate.maxUnavailable == 0
}

pool_faults contains object.union(capz.refusal(["orchestrationMode"], problem, fix), {"basis": "related"}) if {
	spec.orchestrationMode == "Flexible"
	some group in input.groups
	regex.match(`^$|^v?1\.(1?\d|2[0-5])(\.|$)`, capz.get(group.owner, ["spec", "template", "spec", "version"], ""))
	problem := "is Flexible, which needs Kubernetes 1.26 or later"
	fix := "give the MachinePool such a version"
}

# The updates.

fixed := {
	"AzureMachineTemplate": {"": "always"},
	"AzureMachinePool": {"template.disableVMBootstrapExtension": "once set"},
	"AzureMachine": {
		"image": "always",
		"identity": "always",
		"systemAssignedIdentityRole": "always",
		"userAssignedIdentities": "always",
		"roleAssignmentName": "always",
		"osDisk": "always",
		"dataDisks": "always",
		"sshPublicKey": "always",
		"allocatePublicIP": "always",
		"enableIPForwarding": "always",
		"acceleratedNetworking": "always",
		"spotVMOptions": "always",
		"securityProfile": "always",
		"diagnostics": "always",
		"networkInterfaces": "always",
		"capacityReservationGroupID": "always",
		"disableExtensionOperations": "always",
		"disableVMBootstrapExtension": "once set",
	},
}

changed contains found if {
	pool
	some found in changes.refusals(fixed[capz.kind], capz.old_given, spec)
}

changed contains found if {
	not pool
	some found in changes.refusals(fixed[capz.kind], machine_defaults.before, machine_defaults.after)
}

# CAPZ's webhook fails on a role that the stored pool lacks.
changed contains changes.refusal(["identity"]) if {
	pool
	identity == "SystemAssigned"
	capz.get(capz.old_given, ["identity"], "None") != "SystemAssigned"
}

# The role that CAPZ made up stays, and is refused beside another identity.
changed contains changes.refusal(["identity"]) if {
	pool
	identity != "SystemAssigned"
	capz.old_given.identity == "SystemAssigned"
	capz.lacks(capz.old_given, ["systemAssignedIdentityRole"])
}

# A role that has lost its name gets another.
changed contains changes.refusal(["systemAssignedIdentityRole", "name"]) if {
	pool
	identity == "SystemAssigned"
	before := capz.get(capz.old_given, ["systemAssignedIdentityRole", "name"], "")
	before != ""
	before != capz.get(spec, ["systemAssignedIdentityRole", "name"], capz.get(spec, ["roleAssignmentName"], ""))
}
