package causes.custom["firewall-closed_test"]

import data.causes.custom["firewall-closed"] as cause
import data.dump

line := object.union(
	dump.event("AzureMachine", "shop-0", "", "Unable to connect to mirror.example.com", 5),
	{"source": {"component": "boot log"}},
)

test_a_machine_without_a_node if count(cause.findings) == 1 with input as dump.of([dump.machine("shop-0", 9, {}), line])

test_a_machine_that_joined if count(cause.findings) == 0 with input as dump.of([dump.joined("shop-0", []), line])
