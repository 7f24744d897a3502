# METADATA
# title: Azure will refuse a subnet or its security rules
# description: >-
#   CAPZ checks that each subnet lies in the VNet, and no more. Azure also wants subnets that do not overlap, a /64 for
#   IPv6, a Bastion subnet that lies in the VNet too, and a priority of its own for each security rule of one direction.
#   The rules that CAPZ adds to the control plane's subnet count: one at 2200 unless the destinationPorts of some rule is
#   exactly 22, and one at 2201 unless it is exactly the API server's port.
#   So do CAPZ's default ranges: 10.0.0.0/16 for the control plane, 10.1.0.0/16 for the first node subnet and
#   10.255.255.224/27 for Bastion. The rule is silent for a VNet that exists already, whose subnets CAPZ leaves alone.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azurecluster_default.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azurecluster_validation.go
# custom:
#   kinds: [AzureCluster]
#   basis: likely
#   symptoms:
#   - NetcfgSubnetRangesOverlap
#   - NetcfgSubnetRangeOutsideVnet
#   - NetcfgInvalidSubnet
#   - SecurityRuleConflict
#   - Rules cannot have the same Priority and Direction
#   fix: give each subnet a range of its own within the VNet
package rules.network["subnet-invalid"]

import data.lib
import data.lib.apiserver
import data.lib.cidr
import data.lib.known

findings contains {
	"path": ["spec", "networkSpec", "subnets", i, "cidrBlocks"],
	"message": sprintf("the subnets' ranges %s and %s overlap, so Azure will create only one of them.", [other, block]),
} if {
	subnets
	built
	some [i, block] in ranges
	some [j, other] in ranges
	j < i
	cidr.overlap(block, other)
}

findings contains {
	"path": ["spec", "networkSpec", "subnets", i, "cidrBlocks"],
	"message": sprintf("Azure takes only a /64 as a subnet's IPv6 range, and this one is %s.", [block]),
	"fix": "use a /64 out of the VNet's IPv6 range",
} if {
	subnets
	built
	some [i, block] in ranges
	cidr.address_bits(block) == 128
	cidr.prefix(block) != 64
}

findings contains {
	"path": ["spec", "bastionSpec", "azureBastion", "subnet", "cidrBlocks"],
	"message": sprintf("Bastion's subnet, %s, lies outside the VNet, so Azure will not create it.", [block]),
	"fix": "give Bastion's subnet a /26 within the VNet",
} if {
	is_object(input.object.spec.bastionSpec.azureBastion)
	input.object.spec.networkSpec.vnet.cidrBlocks[0]
	built
	some block in known.get(input.object.spec.bastionSpec.azureBastion, ["subnet", "cidrBlocks"], ["10.255.255.224/27"])
	cidr.valid(block)
	every space in input.object.spec.networkSpec.vnet.cidrBlocks {
		cidr.valid(space)
		not net.cidr_contains(space, block)
	}
}

findings contains {
	"path": ["spec", "networkSpec", "subnets", i, "securityGroup", "securityRules", j, "priority"],
	"message": sprintf("the rules %v and %v both have the priority %d, so Azure will refuse the security group.", [
		earlier.name, rule.name,
		rule.priority,
	]),
	"fix": "give each rule of one direction a priority of its own",
} if {
	subnets
	built
	some i, subnet in subnets
	some j, rule in subnet.securityGroup.securityRules
	is_number(rule.priority)
	is_string(rule.direction)
	some earlier in array.slice(subnet.securityGroup.securityRules, 0, j)
	[earlier.priority, earlier.direction] == [rule.priority, rule.direction]
}

findings contains {
	"path": array.concat(apiserver.subnet.path, ["securityGroup", "securityRules", j, "priority"]),
	"message": $"CAPZ adds a rule for port {port} at this priority, {rule.priority}, so Azure will refuse the security group.",
	"fix": $"give it another priority, or add a rule of your own whose destinationPorts is \"{port}\"",
} if {
	subnets[_].securityGroup.securityRules[_].priority in {2200, 2201}
	built
	apiserver.type
	some j, rule in apiserver.security_rules
	rule.direction == "Inbound"
	port := added_port(rule.priority)
	not $"{port}" in {other.destinationPorts | some other in apiserver.security_rules}
}

added_port(2200) := 22

added_port(2201) := apiserver.port

built if lib.vnet_owner != "user"

subnets := input.object.spec.networkSpec.subnets

ranges contains [i, block] if {
	some i, _ in subnets
	some block in lib.subnet_ranges(subnets, i)
}
