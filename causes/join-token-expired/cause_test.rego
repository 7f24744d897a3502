package causes["join-token-expired_test"]

import data.causes["join-token-expired"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

line := object.union(
	dump.event("AzureMachine", "shop-0", "", "could not find a JWS signature in the cluster-info ConfigMap", 5),
	{"source": {"component": "boot log"}},
)

test_the_boot_log if found(dump.of([dump.machine("shop-0", 9, {}), line])) == {"AzureMachine/shop-0"}

test_the_output_of_the_extension if found(dump.vm_error(line.message)) == {"AzureMachine/shop-0"}

test_a_machine_that_joined_after_all if found(dump.of([dump.joined("shop-0", []), line])) == set()
