package lib

import data.lib.known

# METADATA
# description: True when something other than CAPZ builds the AzureCluster's network and load balancers.
externally_managed if azure_cluster.metadata.annotations["cluster.x-k8s.io/managed-by"]

# METADATA
# description: >-
#   Whose the AzureCluster's VNet is: `capz`, `user`, or `either` for one with a name of its own in the cluster's
#   resource group, which CAPZ creates only if it does not exist.
vnet_owner := "user" if {
	externally_managed
} else := "capz" if {
	some name in _cluster_names
	_vnet.tags[concat("", ["sigs.k8s.io_cluster-api-provider-azure_cluster_", name])] == "owned"
} else := "user" if {
	not _vnet_in_own_group
} else := "user" if {
	# CAPZ writes the ID of a VNet of its own together with that tag.
	_vnet.id != ""
} else := "capz" if {
	object.get(_vnet, "name", "") in ({""} | {concat("", [name, "-vnet"]) | some name in _cluster_names})
} else := "either" if {
	_vnet
}

# METADATA
# description: The ranges of one of an AzureCluster's subnets, by position, with CAPZ's defaults. Undefined where they are unknown.
subnet_ranges(subnets, i) := blocks if {
	blocks := subnets[i].cidrBlocks
	is_array(blocks)
	blocks != []
} else := [_default_range(subnets[i].role, array.slice(subnets, 0, i + 1))] if {
	known.get(subnets[i], ["cidrBlocks"], []) == []
	not subnets[i].id
}

_default_range("control-plane", _) := "10.0.0.0/16"

_default_range("node", so_far) := sprintf("10.%d.0.0/16", [count([1 | some subnet in so_far; subnet.role == "node"])])

_vnet := known.get(azure_cluster, ["spec", "networkSpec", "vnet"], {})

_cluster_names contains azure_cluster.metadata.name

_cluster_names contains cluster.metadata.name

_vnet_in_own_group if object.get(_vnet, "resourceGroup", "") == ""

_vnet_in_own_group if {
	names := [known.get(azure_cluster, ["spec", "resourceGroup"], ""), azure_cluster.metadata.name]
	lower(_vnet.resourceGroup) == lower([name | some name in names; name != ""][0])
}

# METADATA
# description: The basis of a finding that holds only in a VNet of CAPZ's. Undefined in the user's.
vnet_basis := {"capz": "related", "either": "likely"}[vnet_owner]
