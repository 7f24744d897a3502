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
