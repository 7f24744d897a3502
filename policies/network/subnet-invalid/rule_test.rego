package rules.network["subnet-invalid_test"]

import data.fixture
import data.rules.network["subnet-invalid"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

network(spec) := found("azure_cluster", {"azure_cluster": {"spec": {"networkSpec": spec}}})

subnets(plane, nodes) := {"subnets": [
	{"name": "plane", "role": "control-plane", "cidrBlocks": plane},
	{"name": "nodes", "role": "node", "cidrBlocks": nodes},
]}

test_overlap if {
	fixture.only(network(subnets(["10.0.0.0/16"], ["10.0.1.0/24"])), ["overlap"])
	fixture.only(network(subnets(null, ["10.0.1.0/24"])), ["10.0.0.0/16"])
	fixture.only(network(subnets(["10.1.0.0/24"], null)), ["10.1.0.0/16"])
}

test_ipv6 if fixture.only(network(subnets(["fd00::/64"], ["fd00:1::/56"])), ["/56"])

bastion(space) := found("azure_cluster", {"azure_cluster": {"spec": {
	"bastionSpec": {"azureBastion": {}},
	"networkSpec": {"vnet": {"cidrBlocks": [space]}},
}}})

test_bastion if {
	fixture.only(bastion("10.0.0.0/14"), ["10.255.255.224/27"])
	count(bastion("10.0.0.0/8")) == 0
}

ruled(direction) := network({"subnets": [{"name": "nodes", "role": "node", "securityGroup": {"securityRules": [
	{"name": "a", "priority": 100, "direction": "Inbound"},
	{"name": "b", "priority": 100, "direction": direction},
]}}]})

test_priorities if {
	fixture.only(ruled("Inbound"), ["a and b"])
	count(ruled("Outbound")) == 0
}

test_look_alikes if {
	count(network(subnets(null, null))) == 0
	count(network(subnets(["10.0.0.0/24"], ["${NODES}"]))) == 0
	count(network(object.union(subnets(null, ["10.0.1.0/24"]), {"vnet": {"name": "spoke", "resourceGroup": "network"}}))) == 0
}

inbound(priority, ports) := {"name": $"allow_{ports}", "priority": priority, "direction": "Inbound", "destinationPorts": ports}

secured(role, rules) := network({"subnets": [{"name": "first", "role": role, "securityGroup": {"securityRules": rules}}]})

test_priorities_that_capz_takes if {
	fixture.only(secured("control-plane", [inbound(2200, "443")]), ["port 22 "])
	fixture.only(secured("cluster", [inbound(2201, "6443-6444")]), ["port 6443 "])
}

test_priorities_that_capz_leaves_free if {
	count(secured("control-plane", [inbound(2200, "22"), inbound(2201, "6443")])) == 0
	count(secured("control-plane", [inbound(2200, "443"), inbound(300, "22")])) == 0
	count(secured("control-plane", [inbound(2200, "${PORT}")])) == 0
	count(secured("control-plane", [object.union(inbound(2200, "443"), {"direction": "Outbound"})])) == 0
	count(secured("node", [inbound(2200, "443")])) == 0
}
