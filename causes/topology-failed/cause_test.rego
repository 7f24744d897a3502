package causes["topology-failed_test"]

import data.causes["topology-failed"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

given(reason, message, minutes) := dump.of([dump.cluster([dump.condition("TopologyReconciled", "False", reason, message, minutes)])])

test_a_failure_counts_at_once if found(given("ReconcileFailed", "failed to apply patches", 0)) == {"Cluster/shop"}

test_a_class_may_come_late if {
	found(given("TopologyReconcileFailed", `ClusterClass "small" not found`, 2)) == set()
	found(given("ClusterClassNotReconciled", "", 6)) == {"Cluster/shop"}
}

test_an_upgrade_is_no_failure if found(given("ClusterUpgrading", "", 30)) == set()
