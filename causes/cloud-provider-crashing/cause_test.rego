package causes["cloud-provider-crashing_test"]

import data.causes["cloud-provider-crashing"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

given(name, state, restarts, minutes) := dump.of([dump.machine("shop-0", 60, {}), dump.item("Pod", name, {
	"spec": {"nodeName": "shop-0"},
	"status": {
		"conditions": [dump.condition("Ready", "False", "", "", minutes)],
		"containerStatuses": [{"name": "main", "restartCount": restarts, "state": state}],
	},
})])

crashing := {"waiting": {"reason": "CrashLoopBackOff"}}

test_a_crash_loop if found(given("cloud-node-manager-a", crashing, 20, 1)) == {"Pod/cloud-node-manager-a"}

test_between_two_crashes if found(given("cloud-node-manager-a", {"terminated": {"exitCode": 1}}, 20, 1)) == {"Pod/cloud-node-manager-a"}

test_an_image if {
	found(given("cloud-controller-manager-a", {"waiting": {"reason": "ImagePullBackOff"}}, 0, 30)) == {"Pod/cloud-controller-manager-a"}
}

test_a_few_restarts if found(given("cloud-node-manager-a", crashing, 2, 1)) == set()

test_another_pod if found(given("shop-a", crashing, 20, 30)) == set()

test_restarts_that_added_up if {
	found(given("cloud-node-manager-a", {"terminated": {"exitCode": 1}}, 6, 1)) == set()
	found(given("cloud-node-manager-a", {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 20s"}}, 7, 1)) == set()
}

test_a_loop_that_began_late if {
	longest := {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 5m0s"}}
	found(given("cloud-node-manager-a", longest, 7, 1)) == {"Pod/cloud-node-manager-a"}
}

crashed(earlier) := dump.of([dump.machine("shop-0", 60, {}), dump.item("Pod", "cloud-node-manager-a", {
	"spec": {"nodeName": "shop-0"},
	"status": {"conditions": [dump.condition("Ready", "False", "", "", 0)], "containerStatuses": [{
		"name": "main", "restartCount": 7,
		"state": {"terminated": {"exitCode": 1, "startedAt": dump.ago(earlier - 5), "finishedAt": dump.ago(0)}},
		"lastState": {"terminated": {"finishedAt": dump.ago(earlier)}},
	}]},
})])

test_a_crash_after_the_longest_back_off if {
	found(crashed(6)) == {"Pod/cloud-node-manager-a"}
	found(crashed(60)) == set()
}

test_a_pod_without_conditions if {
	status := {"containerStatuses": [{"name": "main", "state": {"waiting": {"reason": "ErrImagePull"}}}]}
	pod := dump.item("Pod", "cloud-node-manager-a", {"spec": {"nodeName": "shop-0"}, "status": status})
	found(dump.of([dump.machine("shop-0", 60, {}), pod])) == {"Pod/cloud-node-manager-a"}
}
