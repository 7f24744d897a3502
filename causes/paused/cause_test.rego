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

notes(o) := [f.note | some f in findings] if {
	findings := cause.findings with input as dump.of([o])
}

test_a_health_check_is_a_note if notes(object.union(held, {"kind": "MachineHealthCheck"})) == [true]

deployment(status) := dump.item("MachineDeployment", "workers", {"spec": {"paused": true}, "status": status})

test_a_deployment_counts_once_a_rollout_is_due if {
	notes(deployment({"replicas": 2, "updatedReplicas": 2})) == [true]
	notes(deployment({"replicas": 2, "updatedReplicas": 0})) == [false]
	notes(deployment({"conditions": [dump.condition("RollingOut", "True", "RollingOut", "", 1)]})) == [false]
}
