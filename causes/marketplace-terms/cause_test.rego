package causes["marketplace-terms_test"]

import data.causes["marketplace-terms"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "You have not accepted the legal terms on this subscription for this plan."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(400, "ResourcePurchaseValidationFailed", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if {
	found(dump.aso_error("ManagedCluster", "ResourcePurchaseValidationFailed", "No.")) == {"ManagedCluster/shop"}
}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()

test_a_missing_plan if {
	some finding in cause.findings with input as dump.vm_error(dump.response(400, "VMMarketplaceInvalidInput", "No."))
	contains(finding.fix, "thirdPartyImage")
}
