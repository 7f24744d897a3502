# METADATA
# title: The OS disk and the image disagree on the operating system
# description: >-
#   CAPZ builds the VM's OS profile from osDisk.osType, and Azure refuses one that does not fit the image. The
#   rule knows the reference images and the publishers MicrosoftWindowsServer, Canonical and kinvolk. With Azure
#   facts it knows any image. It never guesses from the name of a private one.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/machine.go
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   symptoms: [InvalidParameter osDisk.osType]
#   fix: change osDisk.osType or the image, so that they agree
package rules.images["image-os-mismatch"]

import data.facts
import data.lib

findings contains {
	"path": disk.path,
	"key": [disk.value, name],
	"message": sprintf("osDisk.osType is %s, but %s is a %s image, so Azure will refuse the VM.", [disk.value, name, os]),
	"fix": sprintf("set osDisk.osType to %s, or choose a %s image", [os, disk.value]),
} if {
	lib.image
	disk := lib.child(lib.vm, ["osDisk", "osType"])
	lower(disk.value) in {"linux", "windows"}
	lower(disk.value) != lower(os)
}

os := found if {
	found := input.azure.images[0].osType
} else := known if {
	known := lib.reference_os
} else := facts.images.publisher_os[lower(lib.image.value.marketplace.publisher)]

name := reference if {
	reference := lib.reference_image
} else := lib.image_id(lib.image.value)
