package causes["authorization-failed_test"]

import data.causes["authorization-failed"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "The client 'app' does not have authorization to perform action 'Microsoft.Compute/disks/write' over scope '/subscriptions/a'."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(403, "AuthorizationFailed", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "AuthorizationFailed", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()

test_the_fix_names_client_and_scope if {
	some finding in cause.findings with input as dump.quoted(sentence)
	contains(finding.fix, "--assignee app --role <role> --scope /subscriptions/a;")
}
