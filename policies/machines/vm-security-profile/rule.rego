# METADATA
# title: CAPZ cannot build this security profile
# description: >-
#   For a pool, CAPZ v1.26.0 reads securityProfile.encryptionAtHost without looking whether it is set, and panics; it
#   sends no other part of a pool's profile. For a single VM it stops for good on secure boot or a vTPM without the type
#   TrustedLaunch, unless the OS disk is confidential. A setting that it drops in silence, so that the VM is less
#   protected than it reads, warns.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/scalesets/spec.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/virtualmachines/spec.go
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   symptoms:
#   - securityType should be set to TrustedLaunch when
#   - scalesets.(*ScaleSetSpec).getSecurityProfile
#   - invalid memory address or nil pointer dereference
#   fix: correct securityProfile
package rules.machines["vm-security-profile"]

import data.lib
import data.lib.known

findings contains {
	"path": path,
	"message": "the pool has a securityProfile without encryptionAtHost, on which CAPZ panics, so no scale set is made.",
	"fix": "set securityProfile.encryptionAtHost, or remove securityProfile",
} if {
	is_object(profile)
	pool
	not "encryptionAtHost" in object.keys(profile)
}

findings contains {
	"path": array.concat(path, ["securityType"]),
	"basis": "likely",
	"message": sprintf("CAPZ sends no securityType for a pool, so its VMs will not be of the type %s.", [profile.securityType]),
	"fix": "use a MachineDeployment for these machines, or remove securityType and uefiSettings",
} if {
	profile.securityType in {"TrustedLaunch", "ConfidentialVM"}
	pool
	"encryptionAtHost" in object.keys(profile)
}

findings contains {
	"path": array.concat(path, ["securityType"]),
	"message": "secure boot or a vTPM is on and the securityType is not TrustedLaunch, so CAPZ will create no VM.",
	"fix": "set securityType to TrustedLaunch or, for a confidential VM, set osDisk.managedDisk.securityProfile.securityEncryptionType",
} if {
	true in profile.uefiSettings
	not pool
	encryption == ""
	known.get(profile, ["securityType"], "") != "TrustedLaunch"
}

findings contains {
	"path": array.concat(path, ["securityType"]),
	"basis": "likely",
	"message": sprintf("with neither secure boot nor a vTPM, CAPZ leaves the securityType %s out of the VM.", [profile.securityType]),
	"fix": "set uefiSettings.secureBootEnabled and uefiSettings.vTpmEnabled to true",
} if {
	profile.securityType in {"TrustedLaunch", "ConfidentialVM"}
	not pool
	encryption == ""
	every setting in known.get(profile, ["uefiSettings"], {}) {
		setting == false
	}
}

findings contains {
	"path": path,
	"basis": "likely",
	"message": "the OS disk is confidential and the VM has no securityProfile, so Azure will refuse it.",
	"fix": "add a securityProfile with the securityType ConfidentialVM and uefiSettings.vTpmEnabled",
} if {
	lib.vm.value.osDisk.managedDisk.securityProfile
	encryption != ""
	not pool
	not profile
}

profile := lib.vm.value.securityProfile

path := array.concat(lib.vm.path, ["securityProfile"])

pool if input.object.kind == "AzureMachinePool"

encryption := known.get(lib.vm.value, ["osDisk", "managedDisk", "securityProfile", "securityEncryptionType"], "")
