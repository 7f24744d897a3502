# METADATA
# title: Azure does not have the image
# description: >-
#   Azure answers that the image or its version does not exist, or is not in the region of the VMs. With no
#   `image`, that is the reference image for the machines' Kubernetes version, which is published some time
#   after each release. The rule needs Azure facts (`--azure` or `--facts`), and is silent when Azure refuses,
#   throttles or does not answer.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5467
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2375
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   needs: azure
#   symptoms: [GalleryImageNotFound, PlatformImageNotFound]
#   fix: correct the reference, or publish the image in that region
package rules.images["image-not-found"]

import data.lib

findings contains {
	"path": array.concat(lib.vm.path, ["image"]),
	"key": image.id,
	"cause": {"kind": "AzureCluster", "path": ["spec", "location"]},
	"basis": basis(image),
	"message": sprintf("%s, so no VM can be created.", [problem(image)]),
	"fix": fix(image),
} if {
	some image in input.azure.images
	image.missing
}

problem(image) := sprintf("the image %s is not replicated to %s", [image.id, input.azure.location]) if {
	image.missing == "region"
} else := sprintf("there is no `image`, and CAPZ's default, %s, does not exist%s", [image.id, where]) if {
	image["default"]
} else := sprintf("Azure has no such %s as %s%s", [image.missing, image.id, where])

default where := ""

where := sprintf(" in %s", [input.azure.location])

fix(image) := sprintf("replicate it there, or use a region that has it: %s", [concat(", ", image.regions)]) if {
	image.missing == "region"
	image.regions
} else := "use a Kubernetes version and a region that have a reference image, or set `image` to one of your own" if {
	image["default"]
} else := "correct the reference, or publish the image in that region"

# The default image follows the version in another object.
basis(image) := lib.version_basis if {
	image["default"]
} else := "certain"
