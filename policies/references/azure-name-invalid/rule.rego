# METADATA
# title: Azure will refuse a name
# description: >-
#   A resource group's name has at most 90 letters, digits and `-_.()`, and does not end in a dot. That of AKS's node
#   resource group has at most 80, and by default joins the group, the cluster and the region. An AKS cluster's has at
#   most 63, and a Linux scale set's, which starts its VMs' host names, at most 58. A tag's name has none of `<>%&\?/`, so
#   a Kubernetes label's key seldom serves as one.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azuremanagedcontrolplane_default.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/scalesets/spec.go
# - https://github.com/Azure-Terraform/terraform-azurerm-kubernetes/issues/33
# custom:
#   kinds: [AzureCluster, AzureManagedControlPlane, AzureASOManagedControlPlane, AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: likely
#   symptoms:
#   - The length of the node resource group name is too long
#   - InvalidTagNameCharacters
#   - Linux host name prefix cannot exceed 58 characters
#   - InvalidResourceGroup
#   fix: choose a shorter or plainer name
package rules.references["azure-name-invalid"]

import data.lib
import data.lib.aso
import data.lib.known

findings contains {
	"path": name.path,
	"key": name.what,
	"message": sprintf("the name of %s, %s, has %d characters, and Azure takes %d.", [name.what, name.value, count(name.value), name.most]),
	"fix": object.get(name, "fix", "choose a shorter name"),
} if {
	some name in names
	known.literal(name.value)
	count(name.value) > name.most
}

findings contains {
	"path": ["spec", field],
	"message": sprintf("%q is no valid name for a resource group, so Azure will create nothing.", [name]),
	"fix": "use at most 90 letters, digits and -_.(), with no dot at the end",
} if {
	field := {"AzureCluster": "resourceGroup", "AzureManagedControlPlane": "resourceGroupName"}[input.object.kind]
	name := input.object.spec[field]
	known.literal(name)
	not regex.match(`^([-\pL\pN_.()]{0,89}[-\pL\pN_()])?$`, name)
}

findings contains {
	"path": array.concat(tags.path, [key]),
	"message": sprintf("Azure takes none of <>%%&\\?/ in the name of a tag, so it will refuse what is tagged %q.", [key]),
	"fix": "put _ in their place",
} if {
	some key, _ in tags.value
	regex.match(`[<>%&\\?/]`, key)
	known.literal(key)
}

tags := {"path": ["spec", "additionalTags"], "value": input.object.spec.additionalTags} if {
	is_object(input.object.spec.additionalTags)
} else := {"path": ["spec", "template", "spec", "additionalTags"], "value": input.object.spec.template.spec.additionalTags} if {
	is_object(input.object.spec.template.spec.additionalTags)
}

names contains {"what": "the scale set", "path": ["metadata", "name"], "value": input.object.metadata.name, "most": 58} if {
	input.object.kind == "AzureMachinePool"
	input.object.spec.template.osDisk.osType == "Linux"
	not lib.rendered
}

names contains node_group(["spec", "nodeResourceGroupName"], [spec.resourceGroupName, input.object.metadata.name, spec.location]) if {
	input.object.kind == "AzureManagedControlPlane"
	spec := input.object.spec
}

names contains node_group(array.concat(embedded.path, ["spec", "nodeResourceGroup"]), [spec.owner.name, azure_name, spec.location]) if {
	spec := embedded.value.spec
}

names contains {"what": "the cluster", "path": array.concat(embedded.path, ["metadata", "name"]), "value": azure_name, "most": 63}

embedded := aso.managed_cluster(input.object) if input.object.kind == "AzureASOManagedControlPlane"

azure_name := known.get(embedded.value, ["spec", "azureName"], embedded.value.metadata.name)

node_group(path, parts) := {
	"what": "the node resource group", "path": path, "most": 80,
	"value": given_or_joined(known.get(input.object, path, ""), parts),
	"fix": sprintf("set %s to a shorter name", [path[count(path) - 1]]),
}

given_or_joined(given, _) := given if given != ""

given_or_joined("", parts) := concat("_", array.concat(["MC"], parts)) if {
	every part in parts {
		is_string(part)
	}
}
