# METADATA
# title: Questions for Azure
# description: What `--azure` and `--facts` look up for the object under review. The answers are `input.azure`.
package lib.lookups

# METADATA
# description: >-
#   The `cloud`, `subscription`, `location`, `size` and `images` to ask about, and `defaulted` where the images are
#   CAPZ's choice. Undefined for an object that describes no VM, or whose cloud is not known.
# scope: document
needs := object.union(_place("AzureManagedControlPlane"), {"size": object.get(input.object, ["spec", "sku"], "")}) if {
	input.object.kind == "AzureManagedMachinePool"
}

needs := object.union_n([_place("AzureCluster"), _own_location, {
	"size": object.get(data.lib.vm.value, "vmSize", ""),
	"images": _images,
	"defaulted": _defaulted,
}])

default _own_location := {}

_own_location := {"location": object.get(input.object, ["spec", "location"], "")} if {
	input.object.kind == "AzureMachinePool"
}

default _defaulted := false

_defaulted if data.lib.default_image

_images contains data.lib.image_id(data.lib.image.value)

# A retired Marketplace image is reported as such, whatever Azure says of it.
_images contains id if {
	data.lib.default_image
	some version in data.lib.group_versions
	id := data.lib.default_image_id(version)
	startswith(id, "/")
}

# Where several objects of the kind disagree, only the cloud can be known.
_place(kind) := {"cloud": "AzurePublicCloud"} if {
	not input.cluster[kind]
} else := place if {
	count(_places(kind)) == 1
	some place in _places(kind)
	place.cloud != null
} else := {"cloud": cloud} if {
	clouds := {place.cloud | some place in _places(kind)}
	count(clouds) == 1
	some cloud in clouds
	cloud != null
}

_places(kind) := {place |
	some holder in input.cluster[kind]
	place := {
		"cloud": _cloud(object.get(holder, ["spec", "azureEnvironment"], "")),
		"subscription": object.get(holder, ["spec", "subscriptionID"], ""),
		"location": object.get(holder, ["spec", "location"], ""),
	}
}

_cloud("") := "AzurePublicCloud"

_cloud(name) := name if name != ""
