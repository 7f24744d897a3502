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

lost(kind, code) := dump.saying(kind, "part", dump.condition("Ready", "False", "Failed", dump.response(404, code, "No."), 5))

under(role, kind) := [
	object.union(dump.cluster([]), {"spec": {role: dump.ref(kind, "shop")}}),
	dump.item(kind, "shop", {"status": {"ready": true}}),
]

test_aks_without_aso_objects if {
	template := {"spec": {"infrastructureRef": dump.ref("AzureManagedMachinePool", "part")}}
	owner := dump.item("MachinePool", "part", {"spec": {"template": template}})
	given := dump.of([under("controlPlaneRef", "AzureManagedControlPlane"), owner, lost("AzureManagedMachinePool", "ResourceNotFound")])
	found(given) == {"AzureManagedMachinePool/part"}
}

test_a_machine_misses_its_group_or_something_else if {
	found(dump.of([under("infrastructureRef", "AzureCluster"), lost("AzureMachine", "ResourceGroupNotFound")])) == {"AzureMachine/part"}
	found(dump.of([under("infrastructureRef", "AzureCluster"), lost("AzureMachine", "ResourceNotFound")])) == set()
}
