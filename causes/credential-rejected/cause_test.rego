package causes["credential-rejected_test"]

import data.causes["credential-rejected"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

given(code) := dump.vm_error(sprintf(`authentication failed. {"error_description": "%s: No."}`, [code]))

test_any_code_of_entra_id if found(given("AADSTS53003")) == {"AzureMachine/shop-0"}

test_a_code_that_only_begins_like_one_of_federation if found(given("AADSTS7000215")) == {"AzureMachine/shop-0"}

test_federation_is_another_cause if found(given("AADSTS700213")) == set()

test_an_expired_secret if {
	some finding in cause.findings with input as given("AADSTS7000222")
	contains(finding.message, "expired")
}

test_a_managed_identity_that_the_vm_lacks if {
	refusal := "ManagedIdentityCredential authentication failed. Identity not found"
	found(dump.aso_error("ResourceGroup", "Failed", refusal)) == {"ResourceGroup/shop"}
}

test_a_metadata_service_that_does_not_answer if {
	silent := "ManagedIdentityCredential: context deadline exceeded"
	found(dump.aso_error("ResourceGroup", "Failed", silent)) == set()
	found(dump.vm_error(silent)) == {"AzureMachine/shop-0"}
}
