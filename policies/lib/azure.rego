# METADATA
# title: One question for all three families
# description: >-
#   A cluster's regions, subscriptions, tags and VM sizes, whether it is self-managed, AKS or ASO. The plural names give
#   the fields of the object under review as a set of `{path, value}`, which is empty for other kinds, so a rule can take
#   `kinds: ["*"]`. Unknown values are left out.
package lib.azure

import data.lib # regal ignore:pointless-import
import data.lib.known

# METADATA
# description: Each region that the object names, in lower case and without spaces.
regions contains {"path": location.path, "value": _plain(location.value)} if {
	some part in _parts(input.object)
	location := lib.child(part, ["spec", "location"])
	is_string(location.value)
}

# METADATA
# description: >-
#   Each subscription that the object puts something in, in lower case, or "" where it does not say. An ASO resource says so
#   only by an owner's `armId`. Its entry also has `credential`, the name of the Secret that otherwise decides.
subscriptions contains _subscription(part) if some part in _parts(input.object)

# METADATA
# description: The tags of the cluster's resources, each as one map, which is `{}` where there are none.
tag_maps contains _tags(part) if some part in _parts(input.object)

# METADATA
# description: Each VM size that the object asks for, also by a patch of an AKS pool.
# scope: document
vm_sizes contains lib.child(lib.vm, ["vmSize"])

vm_sizes contains lib.field(input.object, ["spec", "sku"]) if input.object.kind == "AzureManagedMachinePool"

vm_sizes contains {"path": ["spec", "asoManagedClustersAgentPoolPatches", i], "value": size} if {
	some i, patch in input.object.spec.asoManagedClustersAgentPoolPatches
	is_string(patch)
	some size in _patched_sizes(patch)
}

vm_sizes contains lib.child(part, ["spec", "vmSize"]) if some part in _parts(input.object)

vm_sizes contains lib.child(part, ["spec", "agentPoolProfiles", i, "vmSize"]) if {
	some part in _parts(input.object)
	some i, _ in part.value.spec.agentPoolProfiles
}

# METADATA
# description: >-
#   Each address range of a virtual network that the object has, with CAPZ's defaults. An entry also has `id`, which is the same for
#   two clusters that share the network.
# scope: document
networks contains {"path": array.concat(path, [i]), "value": block, "id": _network_id(group, name)} if {
	input.object.kind == "AzureCluster"
	path := ["spec", "networkSpec", "vnet", "cidrBlocks"]
	some i, block in _own(path, ["10.0.0.0/8"])
	own_name := input.object.metadata.name
	group := _own(["spec", "networkSpec", "vnet", "resourceGroup"], _own(["spec", "resourceGroup"], own_name))
	name := _own(["spec", "networkSpec", "vnet", "name"], sprintf("%s-vnet", [own_name]))
}

networks contains {"path": path, "value": _own(path, usual), "id": _network_id(group, name)} if {
	input.object.kind == "AzureManagedControlPlane"
	path := ["spec", "virtualNetwork", "cidrBlock"]
	usual := object.get({"overlay": "10.224.0.0/12"}, _own(["spec", "networkPluginMode"], ""), "10.0.0.0/8")
	group := _own(["spec", "virtualNetwork", "resourceGroup"], _own(["spec", "resourceGroupName"], ""))
	name := _own(["spec", "virtualNetwork", "name"], input.object.metadata.name)
}

networks contains {"path": array.concat(blocks.path, [i]), "value": block, "id": id} if {
	some part in _parts(input.object)
	part.value.kind == "VirtualNetwork"
	blocks := lib.child(part, ["spec", "addressSpace", "addressPrefixes"])
	some i, block in blocks.value
	id := sprintf("%s/%s", [input.object.metadata.namespace, part.value.metadata.name])
}

# METADATA
# description: The region of the object's cluster, from whichever of its objects has it. Undefined until that is seen.
region := _plain(_main.value.spec.location) if is_string(_main.value.spec.location)

# METADATA
# description: The subscription of the object's cluster. Undefined unless one of its objects says it.
subscription := [id | some part in _cluster_parts; id := _subscription(part).value; id != ""][0]

# METADATA
# description: The tags of the object's cluster. Undefined until the object that has them is seen.
tags := _tags(_main).value

# A patch is JSON or YAML. Aliases can blow YAML up, so one that has any is searched and not parsed.
_patched_sizes(patch) := [json.unmarshal(patch).spec.vmSize] if {
	json.is_valid(patch)
} else := regex.find_n(`(?i)\bStandard_\w[\w-]*`, patch, -1) if {
	contains(patch, "&")
	regex.match(`\*[\w-]`, patch)
} else := [yaml.unmarshal(patch).spec.vmSize] if {
	yaml.is_valid(patch)
}

_network_id(group, name) := lower(sprintf("%v/%v/%v", [object.get(input.object.spec, "subscriptionID", ""), group, name]))

# A field of the object under review, or CAPZ's default where it is empty. Undefined where it is unknown.
_own(path, fallback) := fallback if {
	known.get(input.object, path, "") in {"", []}
} else := known.get(input.object, path, "")

_plain(location) := replace(lower(location), " ", "")

# An object, and the ASO resources that it embeds.
_parts(obj) := array.concat([{"path": [], "value": obj}], [{"path": ["spec", "resources", i], "value": resource} |
	startswith(obj.kind, "AzureASOManaged")
	some i, resource in obj.spec.resources
])

_cluster_parts := [part |
	some objects in [
		[input.object],
		[obj | some obj in input.cluster.AzureCluster],
		[obj | some obj in input.cluster.AzureManagedControlPlane],
		[obj | some obj in input.cluster.AzureASOManagedControlPlane],
		[obj | some obj in input.cluster.AzureASOManagedCluster],
	]
	some obj in objects
	some part in _parts(obj)
]

_main := [part |
	some part in _cluster_parts
	part.value.kind in {"AzureCluster", "AzureManagedControlPlane", "ManagedCluster"}
][0]

_subscription(part) := {"path": ["spec", "subscriptionID"], "value": lower(id)} if {
	part.value.kind in {"AzureCluster", "AzureManagedControlPlane"}
	id := known.get(part.value, ["spec", "subscriptionID"], "")
	is_string(id)
}

_subscription(part) := {
	"path": array.concat(part.path, ["spec", "owner", "armId"]),
	"value": concat("", array.slice(split(lower(id), "/"), 2, 3)),
	"credential": object.get(part.value, ["metadata", "annotations", _credential_from], "aso-credential"),
} if {
	part.path != []
	id := known.get(part.value, ["spec", "owner", "armId"], "")
	is_string(id)
}

_credential_from := "serviceoperator.azure.com/credential-from"

_tags(part) := {"path": array.concat(part.path, path), "value": known.get(part.value, path, {})} if {
	path := ["spec", _tag_fields[part.value.kind]]
}

_tag_fields := {
	"AzureCluster": "additionalTags",
	"AzureManagedControlPlane": "additionalTags",
	"ManagedCluster": "tags",
	"ResourceGroup": "tags",
}
