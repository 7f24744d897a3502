# METADATA
# title: The image is not on the approved list
# description: >-
#   Off until the `allowed` param is set. An image that was captured without being prepared looks like a good
#   one in a manifest, and to every Azure API, so a list of images that are known to boot is the only defence.
#   CAPZ's default image must be on it too. Patterns ignore case, and `*` crosses slashes. An image is named by
#   its resource ID, as /CommunityGalleries/G/Images/N/Versions/V, or as publisher:offer:sku:version.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5038
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   needs: params
#   strict: true
#   symptoms:
#   - OSProvisioningClientError
#   - has not been properly prepared to be used as a VM image
#   fix: use an approved image, or ask for this one to be added to the settings
#   params:
#     allowed:
#       description: Patterns of the approved images.
#       type: array
#       items: {type: string}
package rules.images["image-not-allowed"]

import data.lib

findings contains {
	"path": array.concat(lib.vm.path, ["image"]),
	"key": image.key,
	"message": sprintf("%s is not an approved image.", [image.name]),
	"fix": sprintf("set `image` to one that matches %s", [concat(" or ", input.params.allowed)]),
} if {
	input.params.allowed[0]
	some image in refused
}

refused contains {"key": lower(id), "name": id} if {
	id := lib.image_id(lib.image.value)
	not contains(id, "${")
	not allowed(id, patterns)
}

# The default image keeps one key for all its versions, so that an old fault does not block an upgrade.
refused contains {"key": "default", "name": "the default image that CAPZ picks"} if {
	lib.default_image
	not some_default_allowed
}

refused contains {"key": lower(id), "name": sprintf("the default image %s", [id])} if {
	lib.default_image
	some_default_allowed
	some version in lib.group_versions
	id := lib.default_image_id(version)
	not allowed(id, patterns)
}

some_default_allowed if {
	any_version := [regex.replace(pattern, `/versions/.*`, "/versions/*") | some pattern in patterns]
	allowed(lib.default_image_id("0.0.0"), any_version)
}

some_default_allowed if {
	some version in lib.group_versions
	allowed(lib.default_image_id(version), patterns)
}

some_default_allowed if not lib.default_image_id("0.0.0") # its OS is unknown

patterns := [replace(glob.quote_meta(lower(pattern)), `\*`, "*") | some pattern in input.params.allowed]

allowed(id, globs) if {
	some pattern in globs
	glob.match(pattern, null, lower(id))
}
