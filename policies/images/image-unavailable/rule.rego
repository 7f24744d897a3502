# METADATA
# title: The reference image does not exist for this region or version
# description: >-
#   With no `image`, CAPZ boots the Cluster API reference image whose version is the machines' Kubernetes
#   version. Its gallery is replicated to twelve regions, and has no version with a suffix such as `+k3s1` or
#   `-rc.1`. The list of regions changes: one that has been dropped from it only warns, the `regions` param replaces
#   it, and Azure facts outrank it. Whether one patch version is published is known only with Azure facts.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5467
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/virtualmachineimages/images.go
# - https://github.com/kubernetes-sigs/image-builder/blob/main/.github/workflows/build-azure-sig.yaml
# - https://github.com/kubernetes-sigs/image-builder/commit/7fe99e2c899a187902832a224cea55dbb9a5c590
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   symptoms: [GalleryImageNotFound, is not available in]
#   fix: use a region that has the image, or set `image` to one of your own
#   params:
#     regions:
#       description: The regions that have the reference images, in place of the built-in list.
#       type: array
#       items: {type: string}
package rules.images["image-unavailable"]

import data.facts
import data.lib

findings contains {
	"path": array.concat(lib.vm.path, ["image"]),
	"key": lib.location,
	"cause": {"kind": "AzureCluster", "path": ["spec", "location"]},
	"basis": fault.basis,
	"message": sprintf("the reference image %s is %s replicated to %s, so %s.", [name, fault.when, lib.location, fault.effect]),
	"fix": sprintf(
		"set `image` to one of your own, or use one of these regions: %s. If the list is out of date, set this rule's `regions` param",
		[concat(", ", regions)],
	),
} if {
	not lib.location in regions
	not input.azure.images[0]
	regex.match(`^[a-z0-9]+$`, lib.location) # location-invalid reports the rest
	name := lib.reference_image
}

findings contains {
	"path": array.concat(lib.vm.path, ["image"]),
	"key": "suffix",
	"basis": lib.version_basis,
	"message": sprintf("there is no `image`, and no reference image for Kubernetes %s, so no VM can boot.", [version]),
	"fix": "set `image`: CAPZ copies the version, suffix and all, into the name of the default one",
} if {
	count(suffixed) > 0
	lib.default_image
	some version in suffixed
}

fault := {"basis": "likely", "when": "no longer", "effect": "only its older versions may be there"} if {
	lib.location in facts.images.former_regions
	not input.params.regions
} else := {"basis": lib.settled_basis, "when": "not", "effect": "no VM can boot"}

suffixed contains version if {
	some version in lib.group_versions
	regex.match(`^v?\d+\.\d+\.\d+[-+]`, version)
}

regions := [lower(region) | some region in input.params.regions] if {
	input.params.regions
} else := facts.images.regions
