package causes["node-not-joined_test"]

import data.causes["node-not-joined"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

other := dump.joined("shop-0", [])

test_past_the_limit if found(dump.of([other, dump.machine("shop-1", 16, {})])) == {"Machine/shop-1"}

test_within_the_limit if found(dump.of([other, dump.machine("shop-1", 14, {})])) == set()

test_windows_takes_longer if {
	parts := dump.machine("shop-1", 20, {})
	found(dump.of([other, parts[0], object.union(parts[1], {"spec": {"osDisk": {"osType": "Windows"}}})])) == set()
}

test_an_instance_of_a_pool if {
	instance := dump.item("AzureMachinePoolMachine", "pool-0", {"status": {"provisioningState": "Succeeded"}})
	found(dump.of([other, instance])) == {"AzureMachinePoolMachine/pool-0"}
}

replacing(names) := dump.of([
	other,
	dump.item("MachineSet", "workers", {}),
	dump.machine("workers-new", 2, {"metadata": {"ownerReferences": [dump.ref("MachineSet", "workers")]}}),
	[dump.event("Machine", name, "MachineMarkedUnhealthy", "", 20) | some name in names],
])

test_machines_that_are_replaced_before_the_limit if {
	found(replacing(["workers-a", "workers-b"])) == {"Machine/workers-new"}
	found(replacing(["workers-a"])) == set()
}
