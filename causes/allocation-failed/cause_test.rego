package causes["allocation-failed_test"]

import data.causes["allocation-failed"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "Allocation failed. We do not have sufficient capacity for the requested VM size in this zone."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(200, "ZonalAllocationFailed", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "ZonalAllocationFailed", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()
