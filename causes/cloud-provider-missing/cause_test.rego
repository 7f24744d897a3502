package causes["cloud-provider-missing_test"]

import data.causes["cloud-provider-missing"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

node(spec, minutes) := dump.item("Node", "shop-0", {"metadata": {"creationTimestamp": dump.ago(minutes)}, "spec": spec})

waiting := dump.machine("shop-0", 60, {})

test_a_node_without_an_id if found(dump.of([waiting, node({}, 11)])) == {"Node/shop-0"}

test_a_node_that_keeps_the_taint if {
	spec := {"providerID": "azure:///virtualMachines/shop-0", "taints": [{"key": cause.taint}]}
	found(dump.of([waiting, node(spec, 11)])) == {"Node/shop-0"}
}

test_a_new_node if found(dump.of([waiting, node({}, 2)])) == set()

test_without_nodes_no_machine_has_one if found(dump.of([waiting])) == {"Machine/shop-0"}

test_without_nodes_another_machine_has_one if found(dump.of([waiting, dump.joined("shop-1", [])])) == set()

test_the_machines_of_the_control_plane_are_not_in_view if {
	planes := [
		object.union(dump.cluster([]), {"spec": {"controlPlaneRef": dump.ref("KubeadmControlPlane", "shop")}}),
		dump.item("KubeadmControlPlane", "shop", {"status": {"replicas": 1}}),
	]
	found(dump.of([waiting, planes])) == set()
}
