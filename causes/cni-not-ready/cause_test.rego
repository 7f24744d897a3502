package causes["cni-not-ready_test"]

import data.causes["cni-not-ready"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

unready(type, reason, minutes) := dump.condition(type, "False", reason, "NetworkPluginNotReady", minutes)

node := dump.item("Node", "shop-0", {"status": {"conditions": [unready("Ready", "KubeletNotReady", 11)]}})

test_the_node_before_its_machine if {
	found(dump.of([dump.joined("shop-0", [unready("NodeReady", "NodeNotReady", 11)]), node])) == {"Node/shop-0"}
}

test_the_machine if found(dump.of([dump.joined("shop-0", [unready("NodeReady", "NodeNotReady", 11)])])) == {"Machine/shop-0"}

test_a_new_node if found(dump.of([dump.joined("shop-0", [unready("NodeReady", "NodeNotReady", 2)])])) == set()

test_a_node_of_the_management_cluster if found(dump.of([dump.joined("shop-1", []), node])) == set()

pod := dump.item("Pod", "calico-node-a", {"spec": {"nodeName": "shop-0"}, "status": {"conditions": [unready("Ready", "", 11)]}})

test_a_failing_pod_is_named if {
	some finding in cause.findings with input as dump.of([dump.joined("shop-0", []), node, pod])
	contains(finding.fix, "calico-node-a")
}
