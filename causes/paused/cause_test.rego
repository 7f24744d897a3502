package causes.paused_test

import data.causes.paused as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

held := dump.item("MachineDeployment", "workers", {"metadata": {"annotations": {"cluster.x-k8s.io/paused": ""}}})

test_the_annotation_on_a_part if found(dump.of([held])) == {"MachineDeployment/workers"}

test_a_paused_cluster_stands_for_its_parts if {
	found(dump.of([held, dump.item("Cluster", "shop", {"spec": {"paused": true}})])) == {"Cluster/shop"}
	found(dump.of([held, dump.item("Cluster", "shop", {"metadata": object.remove(held.metadata, ["name"])})])) == {"Cluster/shop"}
}

test_not_paused if found(dump.of([dump.item("Cluster", "shop", {"spec": {"paused": false}})])) == set()
