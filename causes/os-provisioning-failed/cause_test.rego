package causes["os-provisioning-failed_test"]

import data.causes["os-provisioning-failed"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "OS Provisioning for VM 'shop-0' did not finish in the allotted time."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(200, "OSProvisioningTimedOut", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "OSProvisioningTimedOut", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()
