package rules.changes["subnet-range-changed_test"]

import data.fixture
import data.rules.changes["subnet-range-changed"] as rule

found(vnet, from, to) := result if {
	base := object.union(fixture.v1beta2, network({"vnet": vnet, "subnets": from}))
	result := rule.findings with input as fixture.update_of(base, "azure_cluster", network({"subnets": to}))
}

network(spec) := {"azure_cluster": {"spec": {"networkSpec": spec}}}

nodes(name, blocks) := {"name": name, "role": "node", "cidrBlocks": blocks}

small := nodes("a", ["10.1.0.0/24"])

large := nodes("a", ["10.1.0.0/16"])

test_resized if {
	fixture.only(found({}, [small], [large]), ["subnet a", "10.1.0.0/24"])
	fixture.only(found({}, [nodes("a", null)], [small]), ["10.1.0.0/16"])
}

test_look_alikes if {
	count(found({}, [nodes("a", null)], [large])) == 0
	count(found({}, [small], [nodes("b", ["10.2.0.0/16"]), small])) == 0
	count(found({"name": "corp"}, [nodes("a", null)], [small])) == 0
	count(found({"name": "spoke", "resourceGroup": "network"}, [small], [large])) == 0
}

test_a_vnet_with_the_tag_is_left_to_capz if {
	count(found({"tags": {"sigs.k8s.io_cluster-api-provider-azure_cluster_shop": "owned"}}, [small], [large])) == 0
}
