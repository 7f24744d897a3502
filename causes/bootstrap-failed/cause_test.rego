package causes["bootstrap-failed_test"]

import data.causes["bootstrap-failed"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

extension(name) := dump.vm_error(dump.response(200, "VMExtensionProvisioningError", concat(" ", ["Failure in extension", name])))

test_the_bootstrap_extension if found(extension("CAPZ.Windows.Bootstrapping")) == {"AzureMachine/shop-0"}

test_another_extension if found(extension("CustomScript")) == set()

test_the_words_count_only_without_a_code if {
	found(dump.vm_error("the node bootstrapping process failed")) == {"AzureMachine/shop-0"}
	found(dump.vm_error(concat(": ", ["the node bootstrapping process failed", dump.response(409, "Conflict", "No.")]))) == set()
}

test_an_instance_of_a_pool if {
	failed := dump.condition("BootstrapSucceeded", "False", "BootstrapFailed", "VM bootstrapping failed", 1)
	found(dump.of([dump.saying("AzureMachinePoolMachine", "pool-0", failed)])) == {"AzureMachinePoolMachine/pool-0"}
}
