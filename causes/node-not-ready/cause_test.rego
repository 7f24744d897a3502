package causes["node-not-ready_test"]

import data.causes["node-not-ready"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

silent(minutes) := dump.condition("NodeReady", "Unknown", "NodeReadyUnknown", "Kubelet stopped posting node status.", minutes)

test_a_silent_kubelet if found(dump.of([dump.joined("shop-0", [silent(11)])])) == {"Machine/shop-0"}

test_a_reboot if found(dump.of([dump.joined("shop-0", [silent(3)])])) == set()

test_a_lost_connection_says_nothing_of_the_node if {
	found(dump.of([dump.joined("shop-0", [object.union(silent(11), {"reason": "ConnectionDown"})])])) == set()
}

test_an_instance_of_a_pool_is_taken_to_lack_what_others_lack if {
	failed := dump.condition("NodeHealthy", "False", "NodeConditionsFailed", "", 11)
	instance := dump.item("AzureMachinePoolMachine", "pool-0", {"status": {"nodeRef": {"name": "pool0"}, "conditions": [failed]}})
	found(dump.of([instance])) == {"AzureMachinePoolMachine/pool-0"}
	no_cni := dump.joined("shop-0", [dump.condition("NodeReady", "False", "NodeNotReady", "NetworkPluginNotReady", 11)])
	found(dump.of([instance, no_cni])) == set()
}
