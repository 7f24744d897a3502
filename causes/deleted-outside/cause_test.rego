package causes["deleted-outside_test"]

import data.causes["deleted-outside"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

test_a_vm if {
	gone := dump.item("AzureMachine", "shop-0", {"status": {"failureMessage": `VM with provider id "azure:///x" has been deleted`}})
	found(dump.of([gone])) == {"AzureMachine/shop-0"}
}

pool := dump.item("ManagedClustersAgentPool", "pool", {
	"spec": {"owner": {"name": "shop"}},
	"status": {"conditions": [dump.condition("Ready", "False", "ParentResourceNotFound", "No.", 5)]},
})

parent(status) := dump.saying("ManagedCluster", "shop", dump.condition("Ready", status, "Reconciling", "", 60))

test_under_a_ready_parent if found(dump.of([pool, parent("True")])) == {"ManagedClustersAgentPool/pool"}

test_under_a_parent_that_is_being_made if found(dump.of([pool, parent("False")])) == set()

missing(path) := sprintf("The Resource 'Microsoft.X/%s' under resource group 'shop' was not found.", [path])

no_group(name) := sprintf("Resource group '%s' could not be found.", [name])

answered(sentence) := dump.of([
	object.union(pool, {"status": {"conditions": [dump.condition("Ready", "False", "ResourceNotFound", sentence, 5)]}}),
	object.union(parent("True"), {"spec": {"azureName": "Shop-AKS", "owner": {"name": "group"}}}),
	dump.saying("ResourceGroup", "group", dump.condition("Ready", "True", "", "", 60)),
])

test_what_is_missing_must_hold_the_resource if {
	every own in [missing("managedClusters/shop-aks"), no_group("group")] {
		found(answered(own)) == {"ManagedClustersAgentPool/pool"}
	}
	every other in [missing("publicIPPrefixes/shop-aks"), missing("managedClusters/shop"), no_group("group-2")] {
		found(answered(other)) == set()
	}
}

lost(kind, sentence) := dump.saying(kind, "part", dump.condition("Ready", "False", "Failed", sentence, 5))

under(role, kind, spec) := [
	object.union(dump.cluster([]), {"spec": {role: dump.ref(kind, "shop")}}),
	dump.item(kind, "shop", {"spec": spec, "status": {"ready": true}}),
]

quoted(sentence) := dump.of([
	under("controlPlaneRef", "AzureManagedControlPlane", {"resourceGroupName": "shop"}),
	dump.item("MachinePool", "part", {"spec": {"template": {"spec": {"infrastructureRef": dump.ref("AzureManagedMachinePool", "part")}}}}),
	lost("AzureManagedMachinePool", sentence),
])

test_aks_without_aso_objects if {
	every own in [missing("managedClusters/shop"), no_group("shop"), "Parent resource 'shop' not found."] {
		found(quoted(own)) == {"AzureManagedMachinePool/part"}
	}
	every other in [missing("publicIPPrefixes/out"), no_group("network")] {
		found(quoted(other)) == set()
	}
}

test_a_machine_misses_its_group_or_something_else if {
	network := under("infrastructureRef", "AzureCluster", {"resourceGroup": "Shop"})
	found(dump.of([network, lost("AzureMachine", no_group("shop"))])) == {"AzureMachine/part"}
	found(dump.of([network, lost("AzureMachine", no_group("identities"))])) == set()
	found(dump.of([network, lost("AzureMachine", missing("disks/a"))])) == set()
}
