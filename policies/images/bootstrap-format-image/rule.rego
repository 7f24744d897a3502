# METADATA
# title: The image cannot read the bootstrap's format
# description: >-
#   The reference images boot with cloud-init, and Flatcar with Ignition. Given the other's format, a VM never
#   runs kubeadm. The rule knows Flatcar by the publisher kinvolk and by community galleries whose name starts
#   with `flatcar`. It is silent for private images, and for reference images other than Ubuntu, Azure Linux and Windows.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/templates/cluster-template-flatcar.yaml
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: related
#   symptoms: [OSProvisioningTimedOut]
#   fix: "use `format: ignition` with Flatcar, and `format: cloud-config` with the reference images"
package rules.images["bootstrap-format-image"]

import data.lib
import data.lib.known

findings contains {
	"path": array.concat(lib.vm.path, ["image"]),
	"key": [group.bootstrap.metadata.name, format],
	"message": sprintf(
		"%s %s has the format %s and this image reads only %s, so the VMs will never join.",
		[group.bootstrap.kind, group.bootstrap.metadata.name, format, readable],
	),
	"fix": sprintf("set `format: %s` in %s %s, or use another image", [readable, group.bootstrap.kind, group.bootstrap.metadata.name]),
} if {
	uses_ignition
	some group in lib.groups
	format := known.get(lib.bootstrap_spec(group.bootstrap).value, ["format"], "cloud-config")
	mismatch(format)
}

# One side or the other does, or there can be no mismatch.
uses_ignition if flatcar

uses_ignition if input.groups[_].bootstrap.spec.format == "ignition"

uses_ignition if input.groups[_].bootstrap.spec.template.spec.format == "ignition"

uses_ignition if input.groups[_].bootstrap.spec.kubeadmConfigSpec.format == "ignition"

mismatch("cloud-config") if flatcar

mismatch("ignition") if {
	lib.reference_os
	not flatcar
}

default readable := "cloud-config"

readable := "ignition" if flatcar

flatcar if regex.match(`(?i)^(kinvolk:|/CommunityGalleries/flatcar)`, lib.image_id(lib.image.value))
