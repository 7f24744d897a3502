# METADATA
# title: CAPZ will refuse the AzureCluster or its template
# description: >-
#   What the webhooks of CAPZ v1.26.0 refuse in an AzureCluster or an AzureClusterTemplate, once they have set their
#   defaults: its name, address ranges, subnets, security rules, load balancers and private DNS, and a change to a field
#   that is fixed. The default subnets count too, so a VNet outside 10.0.0.0/15 needs subnets of its own.
#   It runs on files, and on what a ClusterClass renders.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azurecluster_validation.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azurecluster_webhook.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azureclustertemplate_validation.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azurecluster_default.go
# custom:
#   kinds: [AzureCluster, AzureClusterTemplate]
#   basis: certain
#   symptoms:
#   - subnet CIDR not in vnet address space
#   - Cluster Name longer than allowed length of 44 characters
#   - security rule priorities should be between 100 and 4096
#   - Internal LB IP address needs to be in control plane subnet range
#   - should not be modified after AzureCluster creation
#   fix: correct the field that the message names
package rules.upstream["upstream-azure-cluster"]

import data.upstream.capz
import data.upstream.changes
import data.upstream.cluster_defaults
import data.upstream.endpoints

# CAPZ checks the values of a template only when it is created.
findings contains found if {
	not frozen
	some found in faults
}

findings contains found if {
	not capz.template
	some found in cluster_faults
}

findings contains found if {
	frozen
	some found in changes.differences([], old, spec)
}

findings contains found if {
	capz.updating
	not capz.template
	some found in cluster_changes
}

frozen if {
	capz.template
	capz.updating
}

spec := cluster_defaults.applied(capz.given)

old := cluster_defaults.applied(capz.old_given)

network := spec.networkSpec

api_lb := network.apiServerLB

in_network(path) := array.concat(["networkSpec"], path)

in_subnet(i, path) := array.concat(["networkSpec", "subnets", i], path)

# The checks that an AzureCluster shares with its template.

faults contains capz.bad_range(in_network(["vnet", "cidrBlocks", i]), block) if some i, block in network.vnet.cidrBlocks

faults contains capz.bad_range(in_subnet(i, ["cidrBlocks", j]), block) if {
	some i, subnet in network.subnets
	some j, block in subnet.cidrBlocks
}

faults contains outside_vnet(i, j, subnet) if {
	some i, subnet in network.subnets
	some j, block in subnet.cidrBlocks
	every range in network.vnet.cidrBlocks {
		capz.start(range)
	}
	not capz.may_lie_in(capz.start(block), network.vnet.cidrBlocks)
}

faults contains capz.refusal(in_subnet(i, ["name"]), "is not set, and gets no default", "name the subnet") if {
	some i, subnet in network.subnets
	capz.lacks(subnet, ["name"])
}

faults contains capz.misfit(in_subnet(i, ["name"]), subnet.name, capz.azure_name) if some i, subnet in capz.given.networkSpec.subnets

faults contains capz.refusal(in_subnet(i, ["name"]), "is that of an earlier subnet", "give each subnet a name of its own") if {
	some i in capz.repeats([capz.or_null(subnet, ["name"], null) | some subnet in network.subnets])
}

faults contains capz.refusal(in_subnet(i, ["role"]), $"is {role} for a second subnet", "give that role to one subnet only") if {
	roles := [subnet.role | some subnet in network.subnets]
	some i in capz.repeats(roles)
	role := roles[i]
	role in cluster_defaults.single_roles(capz.given)
}

faults contains capz.refusal(in_network(["subnets"]), $"has no subnet with the role {role}", "add one, with a name") if {
	capz.template
	is_array(network.subnets)
	some role in ["control-plane", "node"]
	not role in {subnet.role | some subnet in network.subnets}
}

faults contains found if {
	some i, subnet in network.subnets
	some j, rule in subnet.securityGroup.securityRules
	found := capz.out_of_range(in_subnet(i, ["securityGroup", "securityRules", j, "priority"]), capz.get(rule, ["priority"], 0), 100, 4096)
}

faults contains capz.refusal(path, "is set beside sources", "move it into sources") if {
	some i, subnet in network.subnets
	some j, rule in subnet.securityGroup.securityRules
	capz.has(rule, ["source"])
	capz.has(rule, ["sources"])
	path := in_subnet(i, ["securityGroup", "securityRules", j, "source"])
}

faults contains capz.misfit(in_network(["apiServerLB", key]), capz.get(api_lb, [key], null), form) if {
	some key, form in {
		"sku": {"pattern": `^Standard$`, "words": "Standard"},
		"type": {"pattern": `^(Public|Internal)$`, "words": "Public or Internal"},
		"name": capz.azure_name,
	}
}

faults contains capz.out_of_range(in_network([name, "idleTimeoutInMinutes"]), minutes, 4, 30) if {
	some name in checked_balancers
	minutes := network[name].idleTimeoutInMinutes
}

faults contains capz.refusal(in_network([key]), "is set beside a public API server", "remove it, or make apiServerLB.type Internal") if {
	api_lb.type == "Public"
	some key in ["controlPlaneOutboundLB", "privateDNSZoneName"]
	capz.has(network, [key])
}

faults contains capz.misfit(in_network([key]), capz.get(network, [key], null), form) if {
	some key, form in {"privateDNSZoneName": dns_name, "privateDNSZoneResourceGroup": group_name}
}

faults contains capz.refusal(in_network(["privateDNSZoneName"]), "is an address", "give a DNS name") if {
	is_string(network.privateDNSZoneName)
	net.cidr_is_valid($"{network.privateDNSZoneName}/32")
}

faults contains capz.refusal(in_network(["privateDNSZoneResourceGroup"]), "has no zone", "set privateDNSZoneName, or remove it") if {
	capz.has(network, ["privateDNSZoneResourceGroup"])
	capz.lacks(network, ["privateDNSZoneName"])
}

dns_name := {"pattern": `^\w[-\w]{0,62}(\.\w[-\w]{0,62})*[._]?$`, "words": "a DNS name, such as shop.example.com"}

group_name := {"pattern": `^[-\w.()]+$`, "words": "letters, digits, '-', '_', '.' and parentheses"}

checked_balancers contains "apiServerLB"

checked_balancers contains "controlPlaneOutboundLB" if api_lb.type == "Internal"

checked_balancers contains "nodeOutboundLB" if {
	some subnet in network.subnets
	subnet.role in {"node", "cluster"}
	cluster_defaults.has_ipv6(subnet)
}

outside_vnet(i, j, _) := capz.refusal(in_subnet(i, ["cidrBlocks", j]), "lies outside the VNet", "use a range within vnet.cidrBlocks") if {
	capz.given.networkSpec.subnets[i].cidrBlocks
}

outside_vnet(i, j, subnet) := capz.refusal(
	in_network(["vnet", "cidrBlocks"]),
	$"does not hold {subnet.cidrBlocks[j]}, the default range of the {subnet.role} subnet",
	$"give networkSpec.subnets an entry with the role {subnet.role}, and cidrBlocks within the VNet",
) if {
	not capz.given.networkSpec.subnets[i].cidrBlocks
}

# The checks of an AzureCluster alone.

cluster_faults contains capz.refusal_at(["metadata", "name"], "is too long, too short or holds a '.'", fix) if {
	is_string(capz.metadata.name)
	not regex.match(`^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$`, capz.metadata.name)
	fix := concat("", array.flatten([
		"use 2 to 44 lower-case letters, digits and '-'",
		["; a class adds 6 characters to the name of the Cluster" | capz.rendered_from],
	]))
}

cluster_faults contains capz.refusal(["identityRef"], "is not set", "point it at an AzureClusterIdentity") if {
	capz.lacks(spec, ["identityRef"])
}

cluster_faults contains capz.refusal(["identityRef", "kind"], "is not AzureClusterIdentity", "set it to AzureClusterIdentity") if {
	capz.get(spec.identityRef, ["kind"], "") != "AzureClusterIdentity"
}

cluster_faults contains capz.refusal(["cloudProviderConfigOverrides"], "is set on a new object", fix) if {
	capz.creating
	capz.has(spec, ["cloudProviderConfigOverrides"])
	fix := "remove it, and put those settings into the configuration of the cloud provider"
}

cluster_faults contains capz.refusal(["bastionSpec", "azureBastion", "sku"], "does not allow tunneling", "set it to Standard") if {
	spec.bastionSpec.azureBastion.enableTunneling == true
	capz.get(spec.bastionSpec.azureBastion, ["sku"], "") != "Standard"
}

cluster_faults contains capz.misfit(in_network(["vnet", "resourceGroup"]), network.vnet.resourceGroup, group_name)

cluster_faults contains capz.misfit(["resourceGroup"], capz.given.resourceGroup, group_name) if {
	capz.lacks(network, ["vnet", "resourceGroup"])
}

cluster_faults contains capz.refusal(in_network(["vnet", "peerings", i]), "repeats an earlier peering", "remove one of the two") if {
	some i in capz.repeats([capz.joined([group, "/", capz.or_null(peering, ["remoteVnetName"], "")]) |
		some peering in network.vnet.peerings
		group := capz.or_null(peering, ["resourceGroup"], spec.resourceGroup)
	])
}

cluster_faults contains found if {
	some i, subnet in network.subnets
	some found in endpoints.refusals(in_subnet(i, []), subnet, capz.or_null(subnet, ["cidrBlocks"], []))
}

cluster_faults contains capz.misfit(in_subnet(i, ["serviceEndpoints", j, "service"]), capz.get(endpoint, ["service"], ""), form) if {
	some i, subnet in network.subnets
	some j, endpoint in subnet.serviceEndpoints
	form := {"pattern": `^Microsoft\.[a-zA-Z]{1,42}[a-zA-Z0-9]{0,42}$`, "words": "the name of a service, such as Microsoft.Storage"}
}

cluster_faults contains capz.refusal(in_subnet(i, ["serviceEndpoints", j, "locations"]), "is empty", "name a region, or '*'") if {
	some i, subnet in network.subnets
	some j, endpoint in subnet.serviceEndpoints
	capz.get(endpoint, ["locations"], []) == []
}

cluster_faults contains capz.misfit(in_subnet(i, ["serviceEndpoints", j, "locations", k]), location, form) if {
	some i, subnet in network.subnets
	some j, endpoint in subnet.serviceEndpoints
	some k, location in endpoint.locations
	form := {"pattern": `^([a-z]{1,42}\d{0,5}|\*)$`, "words": "a region in lower case, such as westeurope, or '*'"}
}

cluster_faults contains capz.refusal(in_subnet(i, ["serviceEndpoints", j, "locations", k]), "is listed twice", "remove one of the two") if {
	some i, subnet in network.subnets
	some j, endpoint in subnet.serviceEndpoints
	some k in capz.repeats(endpoint.locations)
}

cluster_faults contains capz.out_of_range(in_network([name, "frontendIPsCount"]), count_of, 0, 16) if {
	some name in (checked_balancers - {"apiServerLB"})
	count_of := network[name].frontendIPsCount
}

cluster_faults contains capz.out_of_range(in_network(["nodeOutboundLB", "frontendIPsCount"]), count_of, 0, 16) if {
	count_of := network.nodeOutboundLB.frontendIPsCount
	is_number(count_of)
	count_of < 0
}

cluster_faults contains capz.refusal(["controlPlaneEnabled"], "is false beside an IPv6 subnet", "use IPv4 subnets, or set it to true") if {
	capz.lacks(capz.given, ["controlPlaneEnabled"])
	"nodeOutboundLB" in checked_balancers
}

cluster_faults contains capz.refusal(frontends, $"has {count(public_ips)} public addresses", "give exactly one entry a publicIP") if {
	api_lb.type == "Public"
	frontends_known
	count(public_ips) != 1
}

cluster_faults contains capz.refusal(in_network(["apiServerLB", "frontendIPsCount"]), "is not 1", "remove it") if {
	api_lb.type == "Public"
	capz.get(api_lb, ["frontendIPsCount"], 1) != 1
}

cluster_faults contains capz.refusal(array.concat(frontends, [i, "publicIP"]), "is set on an internal load balancer", "remove it") if {
	api_lb.type == "Internal"
	some i in public_ips
}

cluster_faults contains capz.refusal(frontends, "has not just one privateIP, in its first entry", "keep one entry, with a privateIP") if {
	api_lb.type == "Internal"
	frontends_known
	private_ips != {0}
}

cluster_faults contains capz.refusal(array.concat(frontends, [i, "name"]), "is not set", "name the entry") if {
	some i, frontend in api_lb.frontendIPs
	capz.lacks(frontend, ["name"])
	true in {api_lb.type == "Internal", capz.get(frontend, ["privateIP"], "") == ""}
}

# A public load balancer may have a private address too, where the gate APIServerILB is on.
cluster_faults contains capz.refusal(array.concat(frontends, [i, "privateIP"]), "is no address of the control plane's subnet", fix) if {
	frontends_known
	i := max(private_ips)
	not capz.may_lie_in(api_lb.frontendIPs[i].privateIP, control_plane_ranges)
	fix := "use an address in the cidrBlocks of that subnet"
}

cluster_faults contains capz.refusal(frontends, "defaults to 10.0.0.100, outside the control plane's subnet", fix) if {
	api_lb.type == "Internal"
	capz.lacks(api_lb, ["frontendIPs"])
	not capz.may_lie_in("10.0.0.100", control_plane_ranges)
	fix := "add an entry with a name, and a privateIP in the cidrBlocks of that subnet"
}

frontends := ["networkSpec", "apiServerLB", "frontendIPs"]

frontends_known if {
	every frontend in api_lb.frontendIPs {
		capz.get(frontend, ["privateIP"], "")
		capz.get(frontend, ["publicIP"], {})
	}
}

public_ips contains i if {
	some i, frontend in api_lb.frontendIPs
	capz.has(frontend, ["publicIP"])
}

private_ips contains i if {
	some i, frontend in api_lb.frontendIPs
	capz.has(frontend, ["privateIP"])
}

control_plane_ranges := [subnet.cidrBlocks |
	some role in ["control-plane", "cluster"]
	some subnet in network.subnets
	subnet.role == role
][0]

# The updates of an AzureCluster.

fixed := {
	"resourceGroup": "always",
	"subscriptionID": "once set",
	"location": "always",
	"azureEnvironment": "always",
	"cloudProviderConfigOverrides": "always",
	"controlPlaneEndpoint.host": "once set",
	"controlPlaneEndpoint.port": "once set",
	"bastionSpec.azureBastion": "once set",
	"networkSpec.privateDNSZone": "always",
	"networkSpec.privateDNSZoneName": "always",
	"networkSpec.privateDNSZoneResourceGroup": "always",
	"networkSpec.controlPlaneOutboundLB": "always",
	"networkSpec.apiServerLB.name": "always",
	"networkSpec.apiServerLB.type": "always",
	"networkSpec.apiServerLB.idleTimeoutInMinutes": "always",
}

fixed_with_ipv6 := {
	"networkSpec.nodeOutboundLB.id": "always",
	"networkSpec.nodeOutboundLB.name": "always",
	"networkSpec.nodeOutboundLB.idleTimeoutInMinutes": "always",
}

cluster_changes contains found if some found in changes.refusals(fixed, old, spec)

cluster_changes contains changes.late_subscription

cluster_changes contains found if {
	"nodeOutboundLB" in checked_balancers
	is_object(old.networkSpec.nodeOutboundLB)
	is_object(network.nodeOutboundLB)
	some found in changes.refusals(fixed_with_ipv6, old, spec)
}

cluster_changes contains changes.refusal(in_network([name, "availabilityZones"])) if {
	some name in ["apiServerLB", "nodeOutboundLB"]
	before := capz.get(old.networkSpec[name], ["availabilityZones"], [])
	not changes.same_entries(before, capz.get(network[name], ["availabilityZones"], []))
}

cluster_changes contains changes.refusal(array.concat(frontends, [0, "privateIP"])) if {
	api_lb.type == "Internal"
	old.networkSpec.apiServerLB.type == "Internal"
	internal_address(api_lb) != internal_address(old.networkSpec.apiServerLB)
}

cluster_changes contains changes.refusal(in_subnet(i, [part, "name"])) if {
	some [i, before] in kept_subnets
	some part in ["securityGroup", "routeTable", "natGateway"]
	name := capz.get(before, [part, "name"], "")
	name != capz.get(network.subnets[i], [part, "name"], "")
	true in {name != "", part == "securityGroup"}
	not default_stays(i, part, name)
}

cluster_changes contains changes.refusal(in_subnet(i, ["cidrBlocks"])) if {
	tag := capz.joined(["sigs.k8s.io_cluster-api-provider-azure_cluster_", capz.metadata.name])
	old.networkSpec.vnet.tags[tag] == "owned"
	some [i, before] in kept_subnets
	count(changes.differences([], before.cidrBlocks, network.subnets[i].cidrBlocks)) > 0
}

# A server-side apply keeps a default that the subnet got, even if it would get another now.
default_stays(i, part, name) if {
	capz.lacks(capz.given.networkSpec.subnets[i], [part, "name"])
	regex.match(`-(nsg|routetable|natgw(-\d+)?)$`, name)
}

default_stays(i, "routeTable", _) if {
	capz.lacks(capz.given.networkSpec.subnets[i], ["routeTable", "name"])
	some earlier in old.networkSpec.subnets
	earlier.name == network.subnets[i].name
	earlier.role == "control-plane" # it took that of the nodes
}

internal_address(balancer) := "10.0.0.100" if {
	capz.lacks(balancer, ["frontendIPs"])
} else := capz.get(balancer.frontendIPs[0], ["privateIP"], "")

# The position and the earlier version of each subnet that keeps its name. An older CAPZ may have stored one without a route table.
kept_subnets contains [i, before] if {
	some i, subnet in network.subnets
	is_string(subnet.name)
	some j, earlier in old.networkSpec.subnets
	earlier.name == subnet.name
	before := stored_or(j, earlier)
}

stored_or(j, defaulted) := object.union(defaulted, {"routeTable": {"name": ""}}) if {
	input.upstream.stored
	capz.lacks(capz.old_given.networkSpec.subnets[j], ["routeTable", "name"])
} else := defaulted
