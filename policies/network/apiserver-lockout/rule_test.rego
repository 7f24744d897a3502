package rules.network["apiserver-lockout_test"]

import data.fixture
import data.rules.network["apiserver-lockout"] as rule

entry(action, priority, ports, source) := {
	"name": sprintf("rule_%d", [priority]), "action": action, "priority": priority, "direction": "Inbound", "protocol": "Tcp",
	"source": source, "sourcePorts": "*", "destination": "*", "destinationPorts": ports,
}

network(spec) := {"azure_cluster": {"spec": {"networkSpec": spec}}}

subnet(role, rules) := network({"subnets": [{"name": "s", "role": role, "securityGroup": {"securityRules": rules}}]})

keys(rules, changes) := [finding.key | some finding in result] if {
	result := rule.findings with input as fixture.review("azure_cluster", object.union(subnet("control-plane", rules), changes))
}

deny_all := entry("Deny", 1000, "*", "*")

private := entry("Allow", 100, "6443", "10.0.0.0/8")

test_deny_outranks_the_default if {
	keys([deny_all], {}) == ["denied"]
	keys([entry("Deny", 1000, "6000-7000", "*"), entry("Allow", 2201, "6443", "*")], {}) == ["denied"]
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "azure_cluster", subnet("cluster", [deny_all]))
}

test_deny_of_exactly_the_port_displaces_the_default if keys([entry("Deny", 4000, "6443", "*")], {}) == ["denied"]

test_the_port_is_the_clusters if {
	keys([entry("Deny", 1000, "443", "*")], {"cluster": {"spec": {"clusterNetwork": {"apiServerPort": 443}}}}) == ["denied"]
	keys([deny_all], {"cluster": null}) == []
}

test_only_private_sources if {
	keys([private], {}) == ["private"]
	keys([entry("Allow", 100, "*", "VirtualNetwork"), deny_all], {}) == ["private"]
	keys([private], network({"apiServerLB": {"type": "Internal"}})) == []
	keys([private], network({"apiServerLB": {"frontendIPs": [{"name": "inside", "privateIP": "10.0.0.100"}]}})) == []
}

test_look_alikes if {
	keys([], subnet("node", [deny_all])) == []
	every rules in [
		[],
		[entry("Deny", 4000, "*", "*")],
		[entry("Deny", 1000, "22", "*")],
		[entry("Deny", 1000, "*", "203.0.113.0/24")],
		[object.union(deny_all, {"protocol": "Udp"})],
		[object.union(deny_all, {"direction": "Outbound"})],
		[entry("Allow", 100, "6443", "203.0.113.0/24"), deny_all],
		[object.union(private, {"source": null, "sources": ["10.0.0.0/8", "203.0.113.7"]}), deny_all],
	] {
		keys(rules, {}) == []
	}
}

test_own_vnet if {
	keys([deny_all], network({"vnet": {"name": "hub", "resourceGroup": "hub"}})) == []
	existing := {"name": "shop", "resourceGroup": "shop", "id": "/subscriptions/s"}
	keys([deny_all], network({"vnet": existing})) == []
	created := object.union(existing, {"tags": {"sigs.k8s.io_cluster-api-provider-azure_cluster_shop": "owned"}})
	keys([deny_all], network({"vnet": created})) == ["denied"]
}

test_a_vnet_that_may_exist_only_warns if {
	every name, basis in {"shop-vnet": "related", "spoke": "likely"} {
		changes := object.union(subnet("control-plane", [deny_all]), network({"vnet": {"name": name}}))
		fixture.only(rule.findings, [basis]) with input as fixture.review("azure_cluster", changes)
	}
}

test_unknown if {
	changes := subnet("control-plane", [entry("Allow", 100, "${PORT}", "*"), deny_all])
	count(rule.findings) == 0 with input as fixture.review_template("azure_cluster", changes)
}

test_action_is_allow_even_without_crd_defaults if {
	keys([entry(null, 2202, "6443", "*")], {"azure_cluster": {"apiVersion": "infrastructure.cluster.x-k8s.io/v1alpha4"}}) == []
}
