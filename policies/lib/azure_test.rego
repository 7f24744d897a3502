package lib.azure_test

import data.lib.azure

self_managed := {"kind": "AzureCluster", "spec": {
	"location": "West Europe",
	"subscriptionID": "AB",
	"additionalTags": {"team": "shop"},
}}

aks := object.union(self_managed, {"kind": "AzureManagedControlPlane"})

aso := {"kind": "AzureASOManagedControlPlane", "spec": {"resources": [{"kind": "ManagedCluster", "spec": {
	"location": "westeurope",
	"owner": {"armId": "/subscriptions/AB/resourceGroups/shop"},
	"tags": {"team": "shop"},
}}]}}

values(fields) := {field.value | some field in fields}

test_the_families_answer_alike if {
	every obj in [self_managed, aks, aso] {
		own := [values(azure.regions), values(azure.subscriptions), values(azure.tag_maps)] with input.object as obj
		own == [{"westeurope"}, {"ab"}, {{"team": "shop"}}]

		pool := {"object": {"kind": "MachinePool"}, "cluster": {obj.kind: [obj]}}
		around := [azure.region, azure.subscription, azure.tags, azure.regions] with input as pool
		around == ["westeurope", "ab", {"team": "shop"}, set()]
	}
}

test_an_embedded_field_has_its_path if {
	azure.regions == {{"path": ["spec", "resources", 0, "spec", "location"], "value": "westeurope"}} with input.object as aso
}

test_a_subscription_that_is_not_said_is_empty if {
	group := {"kind": "AzureASOManagedCluster", "spec": {"resources": [{"kind": "ResourceGroup"}]}}
	not azure.subscription with input.object as group
	some entry in azure.subscriptions with input.object as group
	[entry.value, entry.credential] == ["", "aso-credential"]
}

test_unknown_values_are_left_out if {
	unknown := {"kind": "AzureCluster", "spec": {"location": null, "subscriptionID": null, "additionalTags": null}}
	(azure.regions | azure.subscriptions) | azure.tag_maps == set() with input.object as unknown
}

test_every_way_to_ask_for_a_size if {
	every kind, spec in {
		"AzureMachine": {"vmSize": "S"},
		"AzureMachineTemplate": {"template": {"spec": {"vmSize": "S"}}},
		"AzureMachinePool": {"template": {"vmSize": "S"}},
		"AzureManagedMachinePool": {"sku": "S"},
		"AzureASOManagedMachinePool": {"resources": [{"spec": {"vmSize": "S"}}]},
		"AzureASOManagedControlPlane": {"resources": [{"spec": {"agentPoolProfiles": [{"vmSize": "S"}]}}]},
	} {
		values(azure.vm_sizes) == {"S"} with input.object as {"kind": kind, "spec": spec}
	}
	patched := {"sku": "S", "asoManagedClustersAgentPoolPatches": [`{"spec": {"vmSize": "L"}}`]}
	values(azure.vm_sizes) == {"S", "L"} with input.object as {"kind": "AzureManagedMachinePool", "spec": patched}
}

test_a_size_in_a_patch_of_yaml if {
	every patch, sizes in {
		"spec:\n  vmSize: Standard_L8s_v3": {"Standard_L8s_v3"},
		"spec: {tags: {a: &size Standard_L8s_v3}, vmSize: *size}": {"Standard_L8s_v3"},
		"spec: {tags: {vmSize: large}} # vmSize: Standard_L8s_v3": set(),
		"spec: [": set(),
	} {
		pool := {"kind": "AzureManagedMachinePool", "spec": {"asoManagedClustersAgentPoolPatches": [patch]}}
		values(azure.vm_sizes) == sizes with input.object as pool
	}
}

network(kind, spec) := found if {
	obj := {"kind": kind, "metadata": {"name": "shop", "namespace": "team"}, "spec": spec}
	found := {[entry.value, entry.id] | some entry in azure.networks} with input.object as obj
}

test_networks_have_their_defaults if {
	network("AzureCluster", {"subscriptionID": "S"}) == {["10.0.0.0/8", "s/shop/shop-vnet"]}
	network("AzureManagedControlPlane", {"resourceGroupName": "g"}) == {["10.0.0.0/8", "/g/shop"]}
	network("AzureManagedControlPlane", {"networkPluginMode": "overlay"}) == {["10.224.0.0/12", "//shop"]}
}

test_networks_as_written if {
	vnet := {"name": "Hub", "resourceGroup": "net", "cidrBlocks": ["10.1.0.0/16"]}
	network("AzureCluster", {"networkSpec": {"vnet": vnet}}) == {["10.1.0.0/16", "/net/hub"]}
	network("AzureCluster", {"networkSpec": null}) == set()

	space := {"addressSpace": {"addressPrefixes": ["10.2.0.0/16"]}}
	resources := [{"kind": "VirtualNetwork", "metadata": {"name": "v"}, "spec": space}]
	network("AzureASOManagedCluster", {"resources": resources}) == {["10.2.0.0/16", "team/v"]}
}
