package causes["vm-size-unavailable_test"]

import data.causes["vm-size-unavailable"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "The VM size of Standard_D2_v2 is not allowed in your subscription in location 'westeurope'."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(409, "SkuNotAvailable", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "SkuNotAvailable", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()

given_up := dump.item("AzureMachinePool", "pool", {"status": {"failureMessage": "resource sku with name 'D2' not found"}})

test_a_failure_is_final if {
	some finding in cause.findings with input as dump.of([given_up])
	contains(finding.fix, "recreate")
}

test_a_zone_that_the_size_lacks if {
	found(dump.vm_error("availability zone 2 is not available for VM type Standard_B2s in location uksouth")) == {"AzureMachine/shop-0"}
}
