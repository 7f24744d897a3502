package causes["drain-blocked_test"]

import data.causes["drain-blocked"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

given(condition, minutes) := dump.of([dump.item("Machine", "shop-0", {
	"metadata": {"deletionTimestamp": dump.ago(minutes)},
	"status": {"conditions": [condition]},
})])

held := dump.condition("Deleting", "True", "DrainingNode", "* Pod db/pg-0: cannot evict. The disruption budget pg needs 1 healthy pods", 1)

test_past_the_limit if found(given(held, 16)) == {"Machine/shop-0"}

test_a_budget_that_holds_for_a_minute if found(given(held, 1)) == set()

test_the_older_condition if {
	found(given(dump.condition("VolumeDetachSucceeded", "False", "WaitingForVolumeDetach", "", 1), 16)) == {"Machine/shop-0"}
}

test_aks if found(dump.aso_error("ManagedCluster", "UpgradeFailed", "Drain node aks-0 failed")) == {"ManagedCluster/shop"}

test_the_pod_and_the_budget_are_named if {
	some finding in cause.findings with input as given(held, 16)
	contains(finding.message, "Pod db/pg-0 cannot be evicted under the disruption budget pg.")
}
