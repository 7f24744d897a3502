# METADATA
# title: A cost tag is missing
# description: >-
#   A cluster's tags go on its Azure resources. A missing tag is filled in from the namespace's label of the same
#   name, and refused where there is none.
# custom:
#   kinds: ["*"]
#   params:
#     tags:
#       description: The tags that every cluster needs.
#       type: array
#       default: [cost-center]
package rules.custom["cost-tags"]

import data.lib.azure

findings contains {
	"path": path,
	"message": sprintf("the tag %s is missing, so nobody can be charged for this cluster", [tag]),
	"fix": sprintf("set the tag %s, or give the namespace a label of that name", [tag]),
	"fill": [{"path": path, "value": value} | value := input.namespace.labels[tag]],
} if {
	some tags in azure.tag_maps
	some tag in input.params.tags
	object.get(tags.value, tag, "") == ""
	path := array.concat(tags.path, [tag])
}
