package causes["control-plane-unhealthy_test"]

import data.causes["control-plane-unhealthy"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

given(type, status, minutes) := dump.of([dump.joined("shop-0", [dump.condition(type, status, "Any", "", minutes)])])

test_etcd if found(given("EtcdMemberHealthy", "False", 11)) == {"Machine/shop-0"}

test_a_static_pod if found(given("SchedulerPodHealthy", "False", 11)) == {"Machine/shop-0"}

test_a_pod_that_is_starting if found(given("SchedulerPodHealthy", "False", 2)) == set()

test_unknown_only_follows if found(given("EtcdMemberHealthy", "Unknown", 11)) == set()
