# METADATA
# description: >-
#   The defaults of an AzureCluster and of its template, as far as a verdict depends on them. From
#   internal/api/v1beta1/azurecluster_default.go and azureclustertemplate_default.go in CAPZ v1.26.0.
package upstream.cluster_defaults

import data.upstream.capz

applied(spec) := object.union_n([
	_top,
	object.remove(spec, ["networkSpec"]),
	{"bastionSpec": _bastion(spec.bastionSpec), "networkSpec": _network(spec, spec.networkSpec)},
])

_top := object.union({"azureEnvironment": "AzurePublicCloud"}, _names({"resourceGroup": _named("")}))

_named(suffix) := capz.joined([capz.or_null(capz.metadata, ["name"], null), suffix])

# A template gets no names.
_names(names) := {} if {
	capz.template
} else := names

_bastion(holder) := {"azureBastion": object.union(defaults, holder.azureBastion)} if {
	is_object(holder.azureBastion)
	defaults := object.union({"subnet": {"cidrBlocks": ["10.255.255.224/27"], "role": "bastion"}}, _names({
		"name": _named("-azure-bastion"),
		"subnet": {"name": "AzureBastionSubnet"},
		"publicIP": {"name": _named("-azure-bastion-pip")},
	}))
} else := holder

_network(spec, network) := object.union(
	object.remove(object.union({"vnet": {"cidrBlocks": ["10.0.0.0/8"]}}, network), ["nodeOutboundLB", "controlPlaneOutboundLB"]),
	object.union_n([
		{"subnets": subnets, "apiServerLB": api_lb},
		_node_lb(network, api_lb, subnets),
		_control_plane_lb(network),
	]),
) if {
	is_object(network)
	subnets := _subnets(spec)
	api_lb := _api_lb(spec, capz.or_null(network, ["apiServerLB"], {}))
} else := null

_has_control_plane(_) if capz.template

_has_control_plane(spec) if spec.controlPlaneEnabled == true

# The roles of which CAPZ takes only one subnet.
single_roles(spec) := {"cluster"} | {"control-plane" | _has_control_plane(spec)}

has_ipv6(subnet) if {
	some block in subnet.cidrBlocks
	contains(capz.start(block), ":")
}

_api_lb(spec, given) := object.union_n([{"type": "Public", "sku": "Standard", "idleTimeoutInMinutes": 4}, names, given]) if {
	_has_control_plane(spec)
	is_object(given)
	suffix := object.get({"Public": "-public-lb", "Internal": "-internal-lb"}, capz.or_null(given, ["type"], "Public"), null)
	names := _names({"name": _named(suffix)})
} else := null

_node_lb(network, api_lb, subnets) := {"nodeOutboundLB": _outbound(network.nodeOutboundLB, {"name": _named("")})} if {
	"nodeOutboundLB" in object.keys(network)
} else := {"nodeOutboundLB": _outbound({}, {"name": _named("")})} if {
	api_lb.type == "Public"
	some subnet in subnets
	subnet.role in {"node", "cluster"}
	has_ipv6(subnet)
} else := {}

_control_plane_lb(network) := {"controlPlaneOutboundLB": _outbound(network.controlPlaneOutboundLB, {
	"name": _named("-outbound-lb"),
	"backendPool": {"name": _named("-outbound-lb-outboundBackendPool")},
})} if {
	"controlPlaneOutboundLB" in object.keys(network)
} else := {}

# CAPZ overwrites the type, the SKU and the addresses.
_outbound(given, names) := object.union_n([
	{"idleTimeoutInMinutes": 4},
	_names(object.union(names, {"frontendIPsCount": 1})),
	object.remove(given, ["type", "sku", "frontendIPs"]),
]) if {
	is_object(given)
} else := null

# The subnets that are written, then those that CAPZ adds. Null if a role is unknown.
_subnets(spec) := [_share_routes(subnet, subnets) | some subnet in subnets] if {
	written := capz.get(spec, ["networkSpec", "subnets"], [])
	roles := [capz.get(subnet, ["role"], "") | some subnet in written]
	count(roles) == count(written)
	capz.get(spec, ["controlPlaneEnabled"], false) in {true, false}
	given := [_subnet(spec, subnet, count([role | some role in array.slice(roles, 0, i + 1); role == "node"])) | some i, subnet in written]
	subnets := array.concat(given, _added(spec, roles))
} else := null

_added(spec, roles) := array.concat(
	[_subnet(spec, {"role": "control-plane"}, 0) | _has_control_plane(spec); not "control-plane" in roles],
	[_subnet(spec, {"role": "node", "name": _named("-node-subnet"), "natGateway": {"name": _named("-node-natgw")}}, 1) | not "node" in roles],
) if {
	not capz.template # they would have no name, which CAPZ refuses
	not "cluster" in roles
} else := []

# nth counts the node subnets up to this one.
_subnet(spec, subnet, nth) := object.union_n([{"cidrBlocks": [defaults.range]}, names, _provisioned(subnet), subnet, _rules(subnet)]) if {
	subnet.role in ({"node"} | single_roles(spec))
	defaults := {
		"control-plane": {"range": "10.0.0.0/16", "prefix": "-controlplane", "end": ""},
		"cluster": {"range": "10.0.0.0/16", "prefix": "", "end": ""},
		"node": {"range": $"10.{nth}.0.0/16", "prefix": "-node", "end": $"-{nth}"},
	}[subnet.role]
	names := _names(object.union_n([
		{"name": _named($"{defaults.prefix}-subnet{defaults.end}"), "securityGroup": {"name": _named($"{defaults.prefix}-nsg")}},
		{"routeTable": {"name": _named($"{defaults.prefix}-routetable")} | subnet.role != "control-plane"},
		{"natGateway": {"name": _named($"{defaults.prefix}-natgw{defaults.end}")} | _gets_gateway(subnet)},
	]))
} else := subnet

_gets_gateway(subnet) if {
	subnet.role == "cluster"
	not subnet.id
}

_gets_gateway(subnet) if {
	subnet.role == "node"
	not subnet.id
	not has_ipv6(subnet)
}

_rules(subnet) := {"securityGroup": {"securityRules": [capz.overlay({"direction": "Inbound"}, rule) | some rule in rules]}} if {
	rules := subnet.securityGroup.securityRules
	is_array(rules)
} else := {}

# What CAPZ has written into a subnet that exists in Azure. A server-side apply keeps it, where the file does not set it.
_provisioned(subnet) := [json.filter(before, ["cidrBlocks", "natGateway/name", "routeTable/name"]) |
	some before in capz.old_given.networkSpec.subnets
	before.id
	before.name == subnet.name
][0] if {
	input.upstream.stored
} else := {}

# The control plane's subnet takes the route table of the first one for nodes.
_share_routes(subnet, subnets) := object.union({"routeTable": {"name": names[0]}}, subnet) if {
	not capz.template
	subnet.role == "control-plane"
	names := [capz.or_null(other, ["routeTable", "name"], "") | some other in subnets; other.role in {"node", "cluster"}]
} else := subnet
