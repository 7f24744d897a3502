package rules.aks["aks-cidr-overlap_test"]

import data.fixture
import data.rules.aks["aks-cidr-overlap"] as rule

found(base, changes) := result if {
	result := rule.findings with input as fixture.review_template_of(base, "control_plane", changes)
}

range(use, block) := {"cluster": {"spec": {"clusterNetwork": {use: {"cidrBlocks": [block]}}}}}

managed(changes, spec) := found(fixture.aks, object.union(changes, {"control_plane": {"spec": spec}}))

with_subnet(spec, reference) := object.union(fixture.embedded("user_pool", {"spec": {"vnetSubnetReference": reference}}), fixture.embedded(
	"infrastructure",
	{"apiVersion": "network.azure.com/v1api20240301", "kind": "VirtualNetworksSubnet", "metadata": {"name": "nodes"}, "spec": spec},
))

test_service_range if {
	count(managed({}, {})) == 0
	fixture.only(managed({}, {"virtualNetwork": {"subnet": {"cidrBlock": "10.0.1.0/24"}}}), ["10.0.0.0/16", "10.0.1.0/24"])
	fixture.only(managed(range("services", "10.240.0.0/24"), {}), ["10.240.0.0/16"])
	fixture.only(managed(range("services", "10.224.0.0/24"), {"networkPluginMode": "overlay"}), ["10.224.0.0/16"])
}

test_pod_range if {
	fixture.only(managed(range("pods", "10.240.0.0/12"), {"networkPlugin": "kubenet"}), ["pod range", "node subnet"])
	fixture.only(managed(range("pods", "10.0.0.0/14"), {"networkPluginMode": "overlay"}), ["pod range", "service range"])
	count(managed(range("pods", "10.0.0.0/8"), {})) == 0
}

test_defaults_say_nothing_of_an_own_network if {
	count(managed(range("services", "10.240.0.0/24"), {"virtualNetwork": {"resourceGroup": "network"}})) == 0
	count(managed(range("services", "10.240.0.0/24"), {"virtualNetwork": {"resourceGroup": "network", "subnet": {"name": "nodes"}}})) == 0
}

test_embedded_subnet if {
	count(found(fixture.aso, {})) == 0
	fixture.only(found(fixture.aso, with_subnet({"addressPrefix": "10.0.1.0/24"}, {"name": "nodes"})), ["10.0.1.0/24"])
	fixture.only(found(fixture.aso, with_subnet({"addressPrefixes": ["10.0.1.0/24"]}, {"name": "nodes"})), ["10.0.1.0/24"])
	count(found(fixture.aso, with_subnet({"addressPrefix": "10.0.1.0/24"}, {"armId": "/subscriptions/x"}))) == 0
}

test_a_network_with_a_name_of_its_own_may_exist if {
	count(managed(range("services", "10.240.0.0/24"), {"virtualNetwork": {"name": "spoke"}})) == 0
	count(managed(range("services", "10.240.0.0/24"), {"virtualNetwork": {"name": "shop"}})) == 1
}

beside_the_default_range(patch) := count(result) if {
	result := rule.findings with input as fixture.review_of(fixture.aks, "control_plane", {"control_plane": {"spec": {
		"virtualNetwork": {"cidrBlock": "10.0.0.0/16", "subnet": {"cidrBlock": "10.0.0.0/20"}},
		"asoManagedClusterPatches": [patch],
	}}})
}

test_patches_in_either_syntax if {
	beside_the_default_range(`{"spec": {"networkProfile": {"serviceCidr" : "172.20.0.0/16"}}}`) == 0
	beside_the_default_range("spec:\n  networkProfile:\n    serviceCidr: 172.20.0.0/16") == 0
	beside_the_default_range("spec: {networkProfile: {'serviceCidrs': [172.20.0.0/16]}}") == 0
	beside_the_default_range("spec: {tags: {note: serviceCidr}}") == 1
}
