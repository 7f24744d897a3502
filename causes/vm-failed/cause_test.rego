package causes["vm-failed_test"]

import data.causes["vm-failed"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

given(kind, status) := dump.of([dump.item(kind, "shop-0", {"status": status})])

test_a_vm_that_calls_itself_ready if found(given("AzureMachine", {"ready": true, "vmState": "Failed"})) == {"AzureMachine/shop-0"}

test_a_scale_set if found(given("AzureMachinePool", {"provisioningState": "Failed"})) == {"AzureMachinePool/shop-0"}

test_a_failure_where_v1beta2_keeps_it if {
	found(given("Machine", {"deprecated": {"v1beta1": {"failureMessage": "VM identities are not ready"}}})) == {"Machine/shop-0"}
}

test_a_vm_that_runs if found(given("AzureMachine", {"vmState": "Succeeded"})) == set()
