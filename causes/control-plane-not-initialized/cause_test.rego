package causes["control-plane-not-initialized_test"]

import data.causes["control-plane-not-initialized"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

first(minutes) := dump.machine("shop-0", minutes, {"metadata": {"labels": {"cluster.x-k8s.io/control-plane": ""}}})

new := [
	dump.item("Cluster", "shop", {"spec": {"controlPlaneRef": dump.ref("KubeadmControlPlane", "shop")}}),
	dump.item("KubeadmControlPlane", "shop", {}),
]

test_past_the_limit if found(dump.of([new, first(16)])) == {"KubeadmControlPlane/shop"}

test_without_the_control_plane_in_view if found(dump.of([new[0], first(16)])) == {"Cluster/shop"}

test_within_the_limit if found(dump.of([new, first(14)])) == set()

test_initialised if found(dump.of([first(16)])) == set()
