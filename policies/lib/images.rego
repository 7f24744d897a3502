package lib

import data.facts

# METADATA
# description: The `image` field of the VM under review. Undefined where CAPZ picks the image.
image := {"path": array.concat(vm.path, ["image"]), "value": vm.value.image} if is_object(vm.value.image)

# METADATA
# description: True when the VM under review has no `image`, so that CAPZ picks one by Kubernetes version.
default_image if object.get(vm.value, "image", false) == false

# METADATA
# description: >-
#   The name of a VM spec's `image` in Azure: its resource ID, `/CommunityGalleries/G/Images/N/Versions/V`
#   or `publisher:offer:sku:version`.
image_id(source) := source.id if {
	is_string(source.id)
} else := concat(":", [offer.publisher, offer.offer, offer.sku, offer.version]) if {
	offer := source.marketplace
} else := _private_image_id(source.sharedGallery) if {
	source.sharedGallery
} else := _private_image_id(source.computeGallery) if {
	source.computeGallery.subscriptionID
	source.computeGallery.resourceGroup
} else := _community_image_id(gallery.gallery, gallery.name, gallery.version) if {
	gallery := source.computeGallery
}

_private_image_id(gallery) := concat("/", [
	"/subscriptions", gallery.subscriptionID, "resourceGroups", gallery.resourceGroup,
	"providers/Microsoft.Compute/galleries", gallery.gallery, "images", gallery.name, "versions", gallery.version,
])

_community_image_id(gallery, name, at) := concat("/", ["/CommunityGalleries", gallery, "Images", name, "Versions", at])

# METADATA
# description: The `image_id` that CAPZ picks for the VM under review at a Kubernetes version.
default_image_id(kubernetes) := concat(":", [retired.offer, retired.versions[_release(kubernetes)]]) if {
	retired := facts.images.retired[_os_type]
} else := _community_image_id(facts.images.gallery, _default_image_name, _release(kubernetes))

_release(kubernetes) := concat("", [trim_prefix(kubernetes, "v"), ".0"]) if {
	regex.match(`^v?\d+\.\d+$`, kubernetes)
} else := trim_prefix(kubernetes, "v")

_os_type := "Windows" if {
	vm.value.osDisk.osType == "Windows"
} else := "Linux" if {
	object.get(vm.value, ["osDisk", "osType"], "") != null
}

_default_image_name := facts.images.defaults[_os_type] if {
	_os_type == "Linux"
} else := facts.images.defaults.Windows if {
	_windows_editions == []
} else := replace(facts.images.defaults.Windows, "2022", trim_prefix(_windows_editions[0], "windows-")) if {
	is_string(_windows_editions[0])
}

# A machine takes its annotations from its group before those of its template.
_windows_editions := [holder.metadata.annotations.windowsServerVersion |
	from_groups := [holder |
		input.object.kind == "AzureMachineTemplate"
		some group in groups
		some part in ["template", "machineTemplate"]
		holder := group.owner.spec[part]
	]
	some holder in array.concat(from_groups, [object.get(input.object, ["spec", "template"], {}), input.object])
	holder.metadata.annotations.windowsServerVersion != ""
]

# METADATA
# description: The Kubernetes versions of the groups that the object is part of.
# scope: document
group_versions contains kubernetes if {
	some group in groups
	kubernetes := group.owner.spec.template.spec.version
	is_string(kubernetes)
}

group_versions contains kubernetes if {
	some group in groups
	kubernetes := group.owner.spec.version
	is_string(kubernetes)
}

# METADATA
# description: >-
#   The name, in lower case, of the Cluster API reference image that the VM under review boots, whether it
#   names one or gets one by default. Undefined for any other image, or while that is not known.
reference_image := lower(gallery.name) if {
	gallery := vm.value.image.computeGallery
	is_string(gallery.gallery)
	lower(gallery.gallery) == lower(facts.images.gallery)
} else := parts[4] if {
	is_string(vm.value.image.id)
	parts := split(lower(vm.value.image.id), "/")
	array.slice(parts, 1, 3) == ["communitygalleries", lower(facts.images.gallery)]
} else := _default_image_name if {
	default_image
	some kubernetes in group_versions
	not facts.images.retired[_os_type].versions[_release(kubernetes)]
}

# METADATA
# description: The operating system of the `reference_image`. Undefined for one of a family that the gallery may have gained since.
reference_os := os if {
	some prefix, os in facts.images.reference_os
	startswith(reference_image, prefix)
}

# METADATA
# description: >-
#   `Azure Linux` or `Flatcar` where the name of the image in a `vm_spec` says so. It is a guess, good for a warning.
distribution(spec) := "Azure Linux" if {
	regex.match(`(?i)azure-?linux|mariner|\bazl\d`, image_id(spec.value.image))
} else := "Flatcar" if {
	regex.match(`(?i)flatcar`, image_id(spec.value.image))
}
