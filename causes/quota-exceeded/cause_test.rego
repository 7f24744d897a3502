package causes["quota-exceeded_test"]

import data.causes["quota-exceeded"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "It results in exceeding approved standardDSv5Family Cores quota. Current Limit: 10, Additional Required: 4."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(409, "QuotaExceeded", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "QuotaExceeded", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "OperationNotAllowed", "No."))) == set()

test_not_allowed_for_a_quota if found(dump.vm_error(dump.response(409, "OperationNotAllowed", "Over quota."))) == {"AzureMachine/shop-0"}

test_the_figures_are_quoted if {
	some finding in cause.findings with input as dump.quoted(sentence)
	contains(finding.message, "standardDSv5Family Cores quota is used up. Current Limit: 10, Additional Required: 4")
}
