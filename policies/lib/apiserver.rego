# METADATA
# title: The way to a cluster's API server
# description: The load balancer and the security rules that CAPZ puts in front of a self-managed control plane.
package lib.apiserver

import data.lib # regal ignore:pointless-import
import data.lib.known

# METADATA
# description: The port that the load balancer listens on, forwards to and probes. Undefined until the Cluster is seen.
port := known.get(lib.cluster, ["spec", "clusterNetwork", "apiServerPort"], 6443)

# METADATA
# description: The type of the load balancer, Public or Internal. Undefined where CAPZ makes none.
type := known.get(lib.azure_cluster, ["spec", "networkSpec", "apiServerLB", "type"], "Public") if {
	known.get(lib.azure_cluster, ["spec", "controlPlaneEnabled"], true)
	not lib.externally_managed
}

# METADATA
# description: True when the VNet is CAPZ's, or may be. See `lib.vnet_owner`.
in_managed_vnet if lib.vnet_owner != "user"

# METADATA
# description: >-
#   The field of the AzureCluster that holds the control plane's subnet, which has the role `control-plane`, else
#   `cluster`. Undefined where CAPZ has yet to add its default one.
subnet := array.concat(_subnets("control-plane"), _subnets("cluster"))[0]

_subnets(role) := [{"path": ["spec", "networkSpec", "subnets", i], "value": value} |
	some i, value in lib.azure_cluster.spec.networkSpec.subnets
	value.role == role
]

# METADATA
# description: The security rules of the `subnet`. Undefined where any part of them is unknown.
security_rules := rules if {
	rules := known.get(subnet.value, ["securityGroup", "securityRules"], [])
	every rule in rules {
		rule != null
		not null in object.remove(rule, ["name", "description"])
		not null in object.get(rule, "sources", [])
	}
} else := [] if {
	not subnet
	every other in known.get(lib.azure_cluster, ["spec", "networkSpec", "subnets"], []) {
		is_string(other.role)
	}
}

# METADATA
# description: True when a security rule applies to inbound TCP connections to a port.
covers(rule, number) if {
	rule.direction == "Inbound"
	rule.protocol in {"Tcp", "*"}
	_in_range(number, rule.destinationPorts)
}

_in_range(_, "*")

_in_range(number, ports) if {
	regex.match(`^(0|[1-9]\d*)(-[1-9]\d*)?$`, ports)
	bounds := [to_number(bound) | some bound in split(ports, "-")]
	min(bounds) <= number
	number <= max(bounds)
}
