# METADATA
# title: The region is not allowed
# description: Keeps data in the regions that the organisation has approved, for self-managed, AKS and ASO clusters.
# custom:
#   kinds: ["*"]
#   params:
#     regions:
#       description: The approved regions, in lower case.
#       type: array
#       required: true
package rules.custom["allowed-regions"]

import data.lib.azure

findings contains {
	"path": region.path,
	"message": sprintf("the region %s is not allowed", [region.value]),
	"fix": sprintf("use one of %s", [concat(", ", input.params.regions)]),
} if {
	some region in azure.regions
	not region.value in input.params.regions
}
