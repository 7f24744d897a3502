package causes["subnet-full_test"]

import data.causes["subnet-full"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "Subnet nodes with address prefix 10.1.0.0/28 does not have enough capacity for 1 IP addresses."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(400, "SubnetIsFull", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "SubnetIsFull", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()
