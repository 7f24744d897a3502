package causes["federated-credential-missing_test"]

import data.causes["federated-credential-missing"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

given(code) := dump.aso_error("ResourceGroup", "Failed", concat("", [code, ": No record of 'system:serviceaccount:capz-system:aso'."]))

test_each_code if {
	every code in ["AADSTS70021", "AADSTS700211", "AADSTS700212", "AADSTS700213"] {
		found(given(code)) == {"ResourceGroup/shop"}
	}
}

test_the_whole_number_counts if found(given("AADSTS7002134")) == set()

test_the_fix_names_the_subject if {
	some finding in cause.findings with input as given("AADSTS700213")
	contains(finding.fix, "--subject system:serviceaccount:capz-system:aso ")
}
