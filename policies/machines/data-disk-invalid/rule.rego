# METADATA
# title: Azure will refuse a data disk
# description: >-
#   CAPZ gives a machine's data disk the cachingType ReadWrite unless it is an ultra disk, but Premium SSD v2, and any
#   disk of 4,096 GB or more, takes only None. An ultra disk also needs the VM's ultraSSDEnabled not to be false. For a
#   pool CAPZ sends no caching at all, and checks no size.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azuremachine_default.go
# - https://github.com/kubernetes-sigs/azuredisk-csi-driver/issues/1715
# - https://github.com/MicrosoftDocs/azure-docs/issues/35583
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: likely
#   symptoms:
#   - is not supported with caching type
#   - "Only Disk CachingType 'None' is supported for disk with size greater than 4095 GB"
#   fix: "set the disk's cachingType to None"
package rules.machines["data-disk-invalid"]

import data.lib
import data.lib.known

findings contains {
	"path": path(i, "cachingType"),
	"message": sprintf("%s takes no caching, and this one gets %s, so Azure will refuse the VM.", [uncached(disk), caching]),
	"rewrite": [{"op": "add", "path": lib.pointer(path(i, "cachingType")), "value": "None"}],
} if {
	input.object.kind != "AzureMachinePool"
	some i, disk in lib.vm.value.dataDisks
	uncached(disk)
	not disk.managedDisk.storageAccountType == "UltraSSD_LRS"
	caching := known.get(disk, ["cachingType"], "ReadWrite")
	caching != "None"
}

findings contains {
	"path": array.concat(lib.vm.path, ["additionalCapabilities", "ultraSSDEnabled"]),
	"message": "the VM has an ultra disk and ultraSSDEnabled is false, so Azure will refuse it.",
	"fix": "remove ultraSSDEnabled, or use another kind of disk",
} if {
	lib.vm.value.additionalCapabilities.ultraSSDEnabled == false
	lib.vm.value.dataDisks[_].managedDisk.storageAccountType == "UltraSSD_LRS"
}

findings contains {
	"path": path(i, "diskSizeGB"),
	"message": sprintf("Azure has no data disk of %d GB, so it will refuse the scale set.", [disk.diskSizeGB]),
	"fix": "use a size from 1 to 32,767 GB, or up to 65,536 GB for Premium SSD v2 and ultra disks",
} if {
	input.object.kind == "AzureMachinePool"
	some i, disk in lib.vm.value.dataDisks
	is_number(disk.diskSizeGB)
	disk.diskSizeGB != max({1, min({disk.diskSizeGB, 65536})})
}

uncached(disk) := "a Premium SSD v2 disk" if {
	disk.managedDisk.storageAccountType == "PremiumV2_LRS"
} else := "a disk of 4,096 GB or more" if {
	is_number(disk.diskSizeGB)
	disk.diskSizeGB > 4095
}

path(i, field) := array.concat(lib.vm.path, ["dataDisks", i, field])
