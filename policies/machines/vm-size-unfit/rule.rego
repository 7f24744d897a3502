# METADATA
# title: The VM size's name shows that it lacks something
# description: >-
#   Without Azure facts, the name of a size still tells whether it takes premium disks (an `s`), has a local disk for an
#   ephemeral OS disk (a `d`, in recent series), is confidential, or is one of the few with under 2 GiB. The rule reads
#   that for CAPZ's VMs and for the pools of both kinds of AKS, where it also checks the spelling and a system pool's
#   minimum. A size of any other series is unknown. With Azure facts, vm-size-capability judges instead.
# related_resources:
# - https://github.com/MicrosoftDocs/azure-compute-docs/blob/main/articles/virtual-machines/vm-naming-conventions.md
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/virtualmachines/spec.go
# - https://github.com/MicrosoftDocs/azure-aks-docs/blob/main/articles/aks/quotas-skus-regions.md
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool, AzureManagedMachinePool, AzureASOManagedMachinePool]
#   basis: likely
#   symptoms:
#   - VM memory should be bigger or equal to at least 2Gi
#   - does not support ephemeral os
#   - does not support confidential computing
#   - Requested operation cannot be performed because the VM size does not support the storage account type
#   - VMSizeDoesNotSupportEphemeralOS
#   - SystemPoolSkuTooLow
#   - is not allowed in your subscription in location
#   fix: "choose another size; `az vm list-skus --location <region>` lists what each can do"
package rules.machines["vm-size-unfit"]

import data.facts
import data.lib
import data.lib.aks
import data.lib.known

findings contains {"path": size.path, "message": sprintf("the size %s %s, so no VM can be created.", [size.value, problem])} if {
	not input.azure.size
	some problem in problems
}

on_aks if input.object.kind in {"AzureManagedMachinePool", "AzureASOManagedMachinePool"}

size := lib.child(lib.vm, ["vmSize"]) if {
	not on_aks
} else := aks.pool_field(input.object, {"AzureManagedMachinePool": "sku", "AzureASOManagedMachinePool": "vmSize"}[input.object.kind])

is(pattern) if {
	is_string(size.value)
	regex.match(pattern, size.value)
}

problems contains "takes no premium disks" if {
	regex.match(facts.sizes.no_premium_disks, lib.vm.value.vmSize)
	some disk in array.flatten([lib.vm.value.osDisk, object.get(lib.vm.value, "dataDisks", [])])
	disk.managedDisk.storageAccountType in {"Premium_LRS", "Premium_ZRS", "PremiumV2_LRS", "UltraSSD_LRS"}
}

problems contains "has no local disk for an ephemeral OS disk" if {
	ephemeral
	is(facts.sizes.no_local_disk)
}

problems contains "is not confidential, as the OS disk is" if {
	is_object(lib.vm.value.osDisk.managedDisk.securityProfile)
	input.object.kind != "AzureMachinePool"
	is(facts.sizes.not_confidential)
}

problems contains "has under the 2 GiB of memory that CAPZ requires" if regex.match(facts.sizes.under_2_gib, lib.vm.value.vmSize)

problems contains "has under the 2 CPUs and 4 GB that a system pool needs" if {
	on_aks
	aks.pool_field(input.object, "mode").value == "System"
	some pattern in [facts.sizes.one_cpu, facts.sizes.under_2_gib]
	is(pattern)
}

problems contains "is not spelled as Azure's are, such as Standard_D4s_v5" if {
	on_aks
	known.literal(size.value)
	not is(`(?i)^$|^[a-z]+_[a-z]+\d[\w-]*$`)
}

ephemeral if is_object(lib.vm.value.osDisk.diffDiskSettings)

ephemeral if {
	on_aks
	aks.pool_field(input.object, "osDiskType").value == "Ephemeral"
}
