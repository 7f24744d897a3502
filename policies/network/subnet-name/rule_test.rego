package rules.network["subnet-name_test"]

import data.fixture
import data.rules.network["subnet-name"] as rule

found(name, changes) := result if {
	result := rule.findings with input as fixture.review_template_of(fixture.v1beta2, name, changes)
}

subnets(list) := {"azure_cluster": {"spec": {"networkSpec": {"subnets": list}}}}

naming(name, changes) := found("worker_vm", object.union(changes, {"worker_vm": fixture.template(spec)})) if {
	spec := {"networkInterfaces": [{"subnetName": name}]}
}

vnet_in(group) := {"azure_cluster": {"spec": {"networkSpec": {"vnet": {"resourceGroup": group}}}}}

two := subnets([{"name": "a", "role": "node"}, {"name": "b", "role": "node"}])

test_unlisted_name if {
	fixture.only(naming("c", two), ["one of a, b, shop-controlplane-subnet,"])
	fixture.only(found("worker_vm", {"worker_vm": fixture.template({"subnetName": "c"})}), ["no subnet"])
	count(naming("A", two)) == 0
}

test_default_names if {
	count(naming("shop-node-subnet", {})) == 0
	count(naming("shop-controlplane-subnet", two)) == 0
	count(naming("shop-node-subnet-2", subnets([{"name": "a", "role": "node"}, {"role": "node"}]))) == 0
	count(naming("shop-subnet", subnets([{"role": "cluster"}]))) == 0
	count(naming("shop-node-subnet", subnets([{"name": "all", "role": "cluster"}]))) == 1
}

test_own_virtual_network if {
	count(naming("c", vnet_in("network"))) == 0
	count(naming("c", {"azure_cluster": {"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "terraform"}}}})) == 0
	count(naming("c", vnet_in("shop"))) == 1
}

test_ambiguous if {
	fixture.only(found("worker_vm", two), ["role node", "one of a, b"])
	count(found("control_plane_vm", two)) == 0
	mixed := subnets([{"name": "a", "role": "node"}, {"name": "all", "role": "cluster"}])
	count(found("worker_vm", mixed)) == 0
	fixture.only(found("pool_vm", mixed), ["one of a, all"])
}

test_lone_control_plane_machine if {
	rule.role_of({"apiVersion": "cluster.x-k8s.io/v1beta2", "metadata": {"labels": {"cluster.x-k8s.io/control-plane": ""}}}) == "control-plane"
}

test_unknown if {
	count(naming("c", {"azure_cluster": null})) == 0
	count(naming("c", subnets([{"name": "${SUBNET}", "role": "node"}]))) == 0
	count(naming("c", vnet_in("${GROUP}"))) == 0
	count(naming("${SUBNET}", two)) == 0
}

test_default_name_under_a_topology if {
	rendered := {"worker_vm": {"metadata": {"annotations": {"capz-guard.dev/rendered-from": "azure"}}}}
	count(naming("shop-x7k2p-node-subnet", rendered)) == 0
	count(naming("shop-nodes", rendered)) == 1
}

test_an_existing_network_in_the_same_group if {
	count(naming("c", {"azure_cluster": {"spec": {"networkSpec": {"vnet": {"name": "spoke", "id": "/subscriptions/s"}}}}})) == 0
	fixture.only(naming("c", {"azure_cluster": {"spec": {"networkSpec": {"vnet": {"name": "spoke"}}}}}), ["likely"])
	fixture.only(naming("c", {}), ["related"])
}
