package causes["resource-locked_test"]

import data.causes["resource-locked"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "The scope 'shop' cannot perform delete operation because following scope(s) are locked: '/resourceGroups/shop'."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(409, "ScopeLocked", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "ScopeLocked", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()
