package causes["policy-denied_test"]

import data.causes["policy-denied"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "Resource 'shop' was disallowed by policy. Policy identifiers: '[{\"policyAssignment\":{\"name\":\"Allowed locations\"}}]'."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(403, "RequestDisallowedByPolicy", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "RequestDisallowedByPolicy", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()

test_the_assignment_is_named if {
	some finding in cause.findings with input as dump.quoted(sentence)
	contains(finding.message, "assignment Allowed locations.")
}
