package causes["deletion-blocked_test"]

import data.causes["deletion-blocked"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

deleting(kind, metadata, conditions) := dump.item(kind, "shop", {
	"metadata": object.union({"deletionTimestamp": dump.ago(31), "finalizers": ["cluster.x-k8s.io/own"]}, metadata),
	"status": {"conditions": conditions},
})

waiting(reason) := [dump.condition("Deleting", "True", reason, "", 31)]

test_the_deepest_object if {
	given := dump.of([deleting("Cluster", {}, []), deleting("AzureCluster", {"finalizers": ["example.com/backup"]}, [])])
	found(given) == {"AzureCluster/shop"}
	some finding in cause.findings with input as given
	contains(finding.message, "example.com/backup")
}

test_within_the_limit if found(dump.of([deleting("AzureCluster", {"deletionTimestamp": dump.ago(20)}, [])])) == set()

test_its_own_finalizer if found(dump.of([deleting("ResourceGroup", {}, [])])) == {"ResourceGroup/shop"}

test_it_waits_for_what_is_not_in_view if found(dump.of([deleting("Cluster", {}, waiting("WaitingForWorkersDeletion"))])) == set()

test_a_runtime_hook if found(dump.of([deleting("Cluster", {}, waiting("WaitingForBeforeDeleteHook"))])) == {"Cluster/shop"}

hooked(name) := dump.of([deleting("Machine", {"annotations": {name: ""}}, waiting("WaitingForPreTerminateHook"))])

test_a_hook if found(hooked("pre-terminate.delete.hook.machine.cluster.x-k8s.io/backup")) == {"Machine/shop"}

test_the_hook_of_the_control_plane_is_normal if found(hooked(cause.own_hook)) == set()

test_a_resource_in_use if found(dump.aso_error("VirtualNetwork", "InUseSubnetCannotBeDeleted", "No.")) == {"VirtualNetwork/shop"}

test_a_hook_without_the_newer_conditions if {
	machine := deleting("Machine", {"annotations": {"pre-drain.delete.hook.machine.cluster.x-k8s.io/backup": ""}}, [])
	some finding in cause.findings with input as dump.of([machine])
	contains(finding.message, "waits for the hook pre-drain")
}
