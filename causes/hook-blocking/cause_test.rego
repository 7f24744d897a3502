package causes["hook-blocking_test"]

import data.causes["hook-blocking"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

said(message, minutes) := dump.condition("TopologyReconciled", "False", "ClusterUpgrading", message, minutes)

given(message, minutes, step_minutes) := dump.of([dump.item("Cluster", "shop", {"status": {
	"conditions": [said(message, minutes)],
	"deprecated": {"v1beta1": {"conditions": [said(message, step_minutes)]}},
}})])

test_a_hook_gets_time if {
	found(given("Following hooks are blocking upgrade: BeforeClusterUpgrade: try 9", 31, 0)) == {"Cluster/shop"}
	found(given("Following hooks are blocking Cluster topology creation: BeforeClusterCreate", 29, 29)) == set()
}

test_a_later_hook_counts_from_its_step if {
	found(given("Following hooks are blocking upgrade: AfterControlPlaneUpgrade", 90, 1)) == set()
	found(given(`hook "AfterControlPlaneUpgrade" is blocking`, 90, 31)) == {"Cluster/shop"}
}

test_an_upgrade_under_way if found(given("Cluster is upgrading to v1.34.0", 90, 90)) == set()

test_an_annotation if {
	message := "Following hooks are blocking upgrade: BeforeClusterUpgrade: annotation before-upgrade.hook.cluster.cluster.x-k8s.io/a is set"
	some finding in cause.findings with input as given(message, 90, 90)
	endswith(finding.fix, "-n default before-upgrade.hook.cluster.cluster.x-k8s.io/a-")
}
