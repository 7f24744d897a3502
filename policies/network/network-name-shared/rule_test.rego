package rules.network["network-name-shared_test"]

import data.fixture
import data.rules.network["network-name-shared"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

gateway(name) := {"spec": {"networkSpec": {"subnets": [{"name": "nodes", "role": "node", "natGateway": {"name": name}}]}}}

beside(own, theirs) := found("azure_cluster", {
	"azure_cluster": own,
	"other": object.union_n([fixture.v1beta2.azure_cluster, theirs, {"metadata": {"name": "blog"}}]),
})

vnet(fields) := {"spec": {"networkSpec": {"vnet": fields}}}

test_one_name if {
	fixture.only(beside(gateway("egress"), gateway("Egress")), ["blog", "NAT gateway"])
	fixture.only(beside(vnet({"name": "main"}), vnet({"name": "main"})), ["blog", "VNet"])
}

test_look_alikes if {
	count(beside(gateway("shop-egress"), gateway("blog-egress"))) == 0
	shared := vnet({"name": "spoke", "resourceGroup": "network"})
	count(beside(shared, shared)) == 0
	one_group := object.union(gateway("egress"), {"spec": {"resourceGroup": "all"}})
	count(beside(one_group, one_group)) == 0
}

from_class(name, patched) := count(result) if {
	review := fixture.review("azure_cluster", {"azure_cluster": gateway(name)})
	result := rule.findings with input as object.union(review, {"topology": {"template": "small", "patched": patched}})
}

test_a_class if {
	from_class("egress", [{"path": ["spec", "location"]}]) == 1
	from_class("shop-egress", []) == 0
	from_class("egress", [{"path": ["spec", "networkSpec", "subnets"]}]) == 0
}
