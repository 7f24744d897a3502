# METADATA
# description: One view of AKS clusters, whether they use the AzureManaged kinds or the AzureASOManaged ones.
package lib.aks

import data.lib.aso
import data.lib.cidr
import data.lib.known

# METADATA
# scope: document
# description: The control plane that the Cluster names, unless that is the object under review.
control_plane := plane if {
	ref := input.cluster.Cluster[0].spec.controlPlaneRef
	ref.kind == "AzureManagedControlPlane"
	some plane in input.cluster.AzureManagedControlPlane
	plane.metadata.name == ref.name
}

control_plane := plane if {
	ref := input.cluster.Cluster[0].spec.controlPlaneRef
	ref.kind == "AzureASOManagedControlPlane"
	some plane in input.cluster.AzureASOManagedControlPlane
	plane.metadata.name == ref.name
}

# METADATA
# description: The node pools that the cluster's MachinePools name, short of the object under review.
pools := [pool |
	some owner in input.cluster.MachinePool
	ref := owner.spec.template.spec.infrastructureRef
	some pool in _seen_pools
	pool.metadata.name == ref.name
	pool.kind == ref.kind
]

# METADATA
# description: The MachinePools that name the node pool under review.
machine_pools := [group.owner | some group in input.groups; group.owner.kind == "MachinePool"]

# METADATA
# scope: document
# description: >-
#   A field of a node pool, by its name in ASO's ManagedClustersAgentPool, as {path, value}.
#   The value is "" when it is unset, and null when it is unknown or a patch overrides it.
pool_field(pool, name) := _patchable(pool, path, name, "asoManagedClustersAgentPoolPatches") if {
	pool.kind == "AzureManagedMachinePool"
	path := object.get(_pool_paths, name, ["spec", name])
}

pool_field(pool, name) := _at(pool, array.concat(aso.agent_pool(pool).path, ["spec", name])) if {
	pool.kind == "AzureASOManagedMachinePool"
}

# METADATA
# scope: document
# description: Like pool_field, for a field of a control plane under networkProfile in ASO's ManagedCluster.
network_field(plane, name) := _patchable(plane, ["spec", name], name, "asoManagedClusterPatches") if {
	plane.kind == "AzureManagedControlPlane"
}

network_field(plane, name) := _at(plane, path) if {
	plane.kind == "AzureASOManagedControlPlane"
	path := array.concat(aso.managed_cluster(plane).path, ["spec", "networkProfile", name])
}

# METADATA
# description: The service range that the control plane under review gets. It is undefined or null when unknown.
service_range := _range("services", "serviceCidr", "10.0.0.0/16")

# METADATA
# description: Like service_range, for pods. It is "" when AKS chooses.
pod_range := _range("pods", "podCidr", "")

_range(use, name, fallback) := given[0] if {
	own := network_field(input.object, name).value
	own != null
	blocks := cidr.blocks(input.cluster.Cluster[0], use)
	is_array(blocks)
	plural := network_field(input.object, concat("", [name, "s"])).value
	plural != null
	given := array.flatten([blocks, [own | own != ""], [block | some block in plural], fallback])
}

_seen_pools := array.concat(
	[pool | some pool in input.cluster.AzureManagedMachinePool],
	[pool | some pool in input.cluster.AzureASOManagedMachinePool],
)

_pool_paths := {
	"azureName": ["spec", "name"],
	"enableAutoScaling": ["spec", "scaling"],
	"minCount": ["spec", "scaling", "minSize"],
	"maxCount": ["spec", "scaling", "maxSize"],
	"nodeTaints": ["spec", "taints"],
}

_at(holder, path) := {"path": path, "value": value} if {
	value := known.get(holder, path, "")
} else := {"path": path, "value": null}

_patchable(holder, path, name, patches) := {"path": path, "value": null} if {
	_overrides(holder.spec[patches], name)
} else := _at(holder, path)

_overrides(null, _) := true

_overrides(patches, _) if null in patches

_overrides(patches, name) if {
	some patch in patches
	is_string(patch)
	regex.match(concat(name, [`\b`, `["']?\s*:`]), patch) # a key, in JSON or in YAML
}
