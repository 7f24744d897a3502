package causes["aks-version-unsupported_test"]

import data.causes["aks-version-unsupported"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "Version 1.27.3 is not supported in this region."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(400, "AgentPoolK8sVersionNotSupported", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if {
	found(dump.aso_error("ManagedCluster", "AgentPoolK8sVersionNotSupported", "No.")) == {"ManagedCluster/shop"}
}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()
