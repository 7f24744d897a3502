# METADATA
# title: CAPZ cannot use this VM size
# description: >-
#   CAPZ looks the size up letter for letter, and wants at least two CPUs. It does both only when it comes to
#   create the VM. The rule knows how a size is spelled and which have one CPU; a size that it has never heard
#   of passes, and so does a word without a digit in a template that nothing uses yet, which a class may be going
#   to patch. With Azure facts, vm-size-capability counts the CPUs instead.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/resourceskus/cache.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/virtualmachines/spec.go
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: certain
#   symptoms: [resource sku with name, VM size should be bigger or equal to at least 2 vCPUs]
#   fix: spell the size as `az vm list-skus` does, such as Standard_D2s_v5
package rules.machines["vm-size-invalid"]

import data.lib

findings contains object.union(mend(size), {
	"path": size.path,
	"message": sprintf("%q is not how Azure spells a VM size, so CAPZ will not find it and will create no VM.", [size.value]),
}) if {
	not regex.match(`^(Standard|Basic|Experimental|Internal)_[A-Z][\w-]*$`, size.value)
	not contains(size.value, "${") # unsubstituted-variable reports that
	not placeholder
}

findings contains {
	"path": size.path,
	"message": sprintf("%s has one CPU, and CAPZ creates no VM with fewer than two.", [size.value]),
	"fix": "use a size with at least two CPUs, such as Standard_D2s_v5",
} if {
	regex.match(data.facts.sizes.one_cpu, size.value)
	not input.azure.size
}

size := lib.child(lib.vm, ["vmSize"])

placeholder if {
	input.object.kind == "AzureMachineTemplate"
	input.groups == []
	not lib.rendered
	not regex.match(`\d`, size.value)
}

# Only the prefix and the family are mended: the case of what follows them cannot be guessed.
mend(field) := {
	"fix": sprintf("spell it %s", [name]),
	"rewrite": [{"op": "replace", "path": lib.pointer(field.path), "value": name}],
} if {
	[[_, family, rest]] := regex.find_all_string_submatch_n(`^(?i:standard[-_ ])?([A-Za-z]{1,3})(\d[-\da-z]*(?:_v\d+)?)$`, field.value, 1)
	name := sprintf("Standard_%s%s", [upper(family), rest])
} else := {}
