package causes["provider-not-registered_test"]

import data.causes["provider-not-registered"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "The subscription is not registered to use namespace 'Microsoft.Network'."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(409, "MissingSubscriptionRegistration", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if {
	found(dump.aso_error("ManagedCluster", "MissingSubscriptionRegistration", "No.")) == {"ManagedCluster/shop"}
}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()

test_the_fix_names_the_provider if {
	some finding in cause.findings with input as dump.quoted(sentence)
	contains(finding.fix, "-n Microsoft.Network")
}
