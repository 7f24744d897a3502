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

terminal(text) := sprintf("reconcile error that cannot be recovered occurred: %s. Object will not be requeued", [text])

fixes(objects) := [f.fix | some f in findings] if {
	findings := cause.findings with input as objects
}

test_capz_refuses_a_machine if {
	status := {"vmState": "Failed", "failureMessage": terminal("vTPM is not supported for VM type Standard_A2")}
	findings := cause.findings with input as given("AzureMachine", status)
	count(findings) == 1
	some finding in findings
	contains(finding.fix, "new AzureMachineTemplate")
	endswith(finding.message, "VM type Standard_A2.")
}

pool(text) := dump.of([dump.item("AzureMachinePool", "pool", {}), dump.event("AzureMachinePool", "pool", "", terminal(text), 1)])

test_capz_refuses_a_pool if {
	fixes(pool("vm memory should be bigger or equal to at least 2Gi")) == ["mend that in the AzureMachinePool's spec.template"]
	fixes(pool("failed to get the zones for location uksouth: EOF")) == []
}
