# METADATA
# title: ASO cannot rename or move this resource
# description: >-
#   Once Azure Service Operator has created a resource, its webhook refuses another azureName or owner. CAPZ accepts the
#   edit of an embedded resource, and then fails to apply it, again and again. This denies once the object is seen to be
#   ready. Until then, and so in files, it warns, since the edit may mend a resource that was never made. A field that
#   only one side writes warns too.
# related_resources:
# - https://github.com/Azure/azure-service-operator/tree/v2.18.0/v2/pkg/genruntime
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/resource_reconciler.go
# custom:
#   kinds: [AzureASOManagedCluster, AzureASOManagedControlPlane, AzureASOManagedMachinePool]
#   basis: likely
#   operations: [UPDATE]
#   symptoms:
#   - updating 'spec.azureName' is not allowed
#   - updating 'spec.owner.name' is not allowed
#   - updating 'spec.owner.armId' is not allowed
#   fix: keep the value. To replace the resource, add one with another metadata.name, and remove this one once that is ready
package rules.changes["aso-field-fixed"]

import data.lib.aso
import data.lib.known

findings contains {
	"path": array.concat(["spec", "resources", i], path),
	"key": [after.kind, after.metadata.name, field],
	"basis": basis(before, after, path),
	"message": $"the {field} of {after.kind} {after.metadata.name} changes, which ASO refuses once it has created the resource.",
} if {
	some before in input.request.oldObject.spec.resources
	some i, after in input.object.spec.resources
	before.metadata.name == after.metadata.name
	before.kind == after.kind
	aso.group(before) == aso.group(after)
	some field, path in fixed
	value(before, path) != value(after, path)
}

fixed := {
	"azureName": ["spec", "azureName"],
	"owner.name": ["spec", "owner", "name"],
	"owner.armId": ["spec", "owner", "armId"],
}

# ASO names a resource after its object, but makes up the name of a role assignment.
value(resource, path) := resource.metadata.name if {
	path == fixed.azureName
	known.get(resource, path, "") == ""
	not endswith(resource.kind, "RoleAssignment")
} else := text if {
	text := known.get(resource, path, "")
	[path, text] != [fixed.azureName, ""]
}

basis(before, after, path) := "certain" if {
	input.request.oldObject.status.ready == true
	not "" in {object.get(before, path, ""), object.get(after, path, "")}
} else := "likely"
