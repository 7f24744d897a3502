# METADATA
# title: The reference image cannot boot on this VM
# description: >-
#   The reference images are built for x64 and, unless their name ends in `gen2`, for generation 1. An Arm size,
#   which has a `p` after its number of CPUs, cannot boot them. D, E and F sizes from v6 on, FX, Mv2, the
#   A100 and H100 sizes, trusted launch and confidential VMs need generation 2; those are warnings.
#   The rule is silent for any other image, and about Arm
#   should a reference image come out with that in its name. With Azure facts, vm-size-capability judges the size instead.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5176
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2296
# - https://github.com/kubernetes-sigs/image-builder/blob/main/.github/workflows/build-azure-sig.yaml
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   symptoms: [cannot boot Hypervisor Generation '1']
#   fix: use another size, or an image that fits this one
package rules.images["gen2-or-arm-size"]

import data.lib

findings contains {
	"path": size.path,
	"key": size.value,
	"basis": lib.settled_basis,
	"message": sprintf("%s has Arm processors and the reference image %s is for x64, so no VM can boot.", [size.value, lib.reference_image]),
	"fix": "use an x64 size, or set `image` to one that is built for Arm64",
} if {
	arm
	not looked_up
	not regex.match(`arm|aarch`, lib.reference_image)
}

findings contains {
	"path": size.path,
	"key": size.value,
	"basis": "likely",
	"message": sprintf("%s boots only generation 2 images, and the reference image %s is generation 1.", [size.value, generation_1]),
	"fix": "set `image` to one of generation 2, or use a size that boots generation 1, such as Standard_D4s_v5",
} if {
	regex.match(data.facts.sizes.generation_2_only, lib.vm.value.vmSize)
	not arm
	not looked_up
}

findings contains {
	"path": security.path,
	"key": security.value,
	"basis": "likely",
	"message": sprintf("%s needs a generation 2 image, and the reference image %s is generation 1.", [security.value, generation_1]),
	"fix": "set `image` to one of generation 2 that supports it, or remove securityType",
} if {
	lib.vm.value.securityProfile.securityType in {"TrustedLaunch", "ConfidentialVM"}
	security := lib.child(lib.vm, ["securityProfile", "securityType"])
}

size := lib.child(lib.vm, ["vmSize"])

arm if regex.match(`^Standard_[A-Z]+\d[-\d]*[a-z]*p[a-z]*(_|$)`, lib.vm.value.vmSize)

generation_1 := lib.reference_image if {
	not endswith(lib.reference_image, "gen2")
	not input.azure.images[0].generation == "V2"
}

looked_up if {
	input.azure.size.offered
	input.azure.images[_].generation
}
