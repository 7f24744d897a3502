# METADATA
# title: Azure will refuse the OS disk
# description: >-
#   An ephemeral OS disk needs `cachingType: ReadOnly`, and CAPZ sends its default, None, as it is. The example in
#   CAPZ's book leaves the field out, and its ephemeral template sets it. Premium SSD v2 cannot be an OS disk.
#   A disk cannot be smaller than its image, which for the reference images is taken to be 30 GB; that one
#   is a warning. CAPZ itself checks the range of sizes and UltraSSD.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2577
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/pull/2578
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/commit/a58e6a220450b9c676322c2787c03e342ce1acca
# - https://github.com/hashicorp/terraform-provider-azurerm/issues/25275
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/api/v1beta1/types.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/templates/cluster-template-ephemeral.yaml
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   symptoms:
#   - ephemeral OS disk support only Readonly caching
#   - is smaller than the size of the corresponding disk
#   fix: correct osDisk
package rules.machines["os-disk"]

import data.lib

findings contains {
	"path": path,
	"message": sprintf("the OS disk is ephemeral with cachingType %s, but Azure creates such a disk only with ReadOnly.", [caching]),
	"fix": "set osDisk.cachingType to ReadOnly",
	"rewrite": [{"op": "add", "path": lib.pointer(path), "value": "ReadOnly"}],
} if {
	is_object(disk.diffDiskSettings)
	caching := object.get(disk, "cachingType", "None")
	not caching in {"ReadOnly", null}
	path := array.concat(lib.vm.path, ["osDisk", "cachingType"])
}

findings contains {
	"path": array.concat(lib.vm.path, ["osDisk", "managedDisk", "storageAccountType"]),
	"message": "PremiumV2_LRS is for data disks only, so Azure will refuse the VM.",
	"fix": "use Premium_LRS for the OS disk",
} if {
	disk.managedDisk.storageAccountType == "PremiumV2_LRS"
}

findings contains {
	"path": array.concat(lib.vm.path, ["osDisk", "diskSizeGB"]),
	"basis": "likely",
	"message": sprintf("an OS disk of %v GB is smaller than the reference image, so Azure will refuse the VM.", [disk.diskSizeGB]),
	"fix": "set osDisk.diskSizeGB to 30 or more",
} if {
	is_number(disk.diskSizeGB)
	disk.diskSizeGB < 30
	lib.reference_image
}

disk := lib.vm.value.osDisk
