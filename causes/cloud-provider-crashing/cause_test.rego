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
