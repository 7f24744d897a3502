package rules.network["private-no-egress_test"]

import data.fixture
import data.rules.network["private-no-egress"] as rule

private(spec) := {"azure_cluster": {"spec": {"networkSpec": object.union({"apiServerLB": {"type": "Internal"}}, spec)}}}

found(spec) := result if result := rule.findings with input as fixture.review("azure_cluster", private(spec))

test_no_way_out if {
	count(found({"subnets": [{"name": "a", "role": "cluster"}, {"name": "b", "role": "control-plane"}]})) == 1
	some finding in found({})
	finding.rewrite == [{"op": "add", "path": "/spec/networkSpec/controlPlaneOutboundLB", "value": {"frontendIPsCount": 1}}]
}

test_the_default_route_table_gives_no_way_out if {
	count(found({"subnets": [{"name": "a", "role": "control-plane", "routeTable": {"name": "shop-node-routetable"}}]})) == 1
}

test_no_public_address_for_a_vnet_that_may_exist if {
	fixture.only(found({"vnet": {"name": "spoke", "cidrBlocks": ["10.40.0.0/16"]}}), [`"rewrite":[]`])
}

test_look_alikes if {
	every spec in [
		{"apiServerLB": {"type": "Public"}},
		{"controlPlaneOutboundLB": {}},
		{"vnet": {"name": "spoke", "resourceGroup": "network"}},
		{"vnet": {"name": "shop", "peerings": [{"remoteVnetName": "hub"}]}},
		{"subnets": [{"name": "all", "role": "cluster"}]},
		{"vnet": {"name": "shop-vnet", "id": "/subscriptions/s"}},
		{"vnet": {"name": "spoke", "resourceGroup": "shop"}},
		{"vnet": {"name": "spoke", "cidrBlocks": ["10.0.0.0/8"]}},
		{"subnets": [{"name": "a", "role": "control-plane", "routeTable": {"name": "egress"}}]},
	] {
		count(found(spec)) == 0
	}
}

test_unknown if {
	review := fixture.review_template("azure_cluster", private({"vnet": {"name": "v", "resourceGroup": "${GROUP}"}}))
	count(rule.findings) == 0 with input as review
}
