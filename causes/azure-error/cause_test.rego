package causes["azure-error_test"]

import data.causes["azure-error"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

test_any_code if found(dump.aso_error("VirtualNetwork", "InvalidAddressPrefixFormat", "No.")) == {"VirtualNetwork/shop"}

test_these_are_no_codes if {
	every reason in ["Failed", "UnknownError", "Reconciling", "WaitingForOwner"] {
		found(dump.aso_error("VirtualNetwork", reason, "No.")) == set()
	}
}

test_the_innermost_code if {
	some finding in cause.findings with input as dump.vm_error(`ERROR CODE: Outer {"code": "Outer", "details": [{"code": "Inner"}]}`)
	contains(finding.message, "answers Inner")
}

test_a_retry_gets_time if {
	found(dump.aso_error("VirtualNetwork", "RetryableError", "No.")) == set()
	found(dump.aso_error("VirtualNetwork", "InternalServerError", "No.")) == set()
}

test_the_lookup_of_an_identity if {
	lookup := concat(": ", ["failed to get user-assigned identity ClientID", dump.response(404, "ResourceNotFound", "No.")])
	some finding in cause.findings with input as dump.vm_error(lookup)
	contains(finding.fix, "userAssignedIdentities")
}
