# METADATA
# title: The VM size is not allowed
# description: Keeps to the sizes that the organisation has reserved, and costly ones out.
# custom:
#   kinds: ["*"]
#   params:
#     sizes:
#       description: Patterns of the approved sizes.
#       type: array
#       required: true
package rules.custom["allowed-vm-sizes"]

import data.lib.azure

findings contains {
	"path": size.path,
	"message": sprintf("the VM size %s is not allowed", [size.value]),
	"fix": sprintf("use a size that matches %s", [concat(" or ", input.params.sizes)]),
} if {
	some size in azure.vm_sizes
	not allowed(size.value)
}

allowed(size) if {
	some pattern in input.params.sizes
	glob.match(pattern, null, size)
}
