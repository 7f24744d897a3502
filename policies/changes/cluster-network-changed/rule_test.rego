package rules.changes["cluster-network-changed_test"]

import data.fixture
import data.rules.changes["cluster-network-changed"] as rule

found(part, from, to) := result if {
	base := object.union(fixture.v1beta2, ranges(part, from))
	result := rule.findings with input as fixture.update_of(base, "cluster", ranges(part, to))
}

ranges(part, blocks) := {"cluster": {"spec": {"clusterNetwork": {part: {"cidrBlocks": blocks}}}}}

test_a_range_is_replaced_or_removed if {
	fixture.only(found("pods", ["192.168.0.0/16"], ["172.20.0.0/16"]), ["pod range 192.168.0.0/16"])
	fixture.only(found("services", ["10.128.0.0/12"], null), ["service range 10.128.0.0/12"])
}

test_a_first_service_range if {
	fixture.only(found("services", null, ["10.128.0.0/12"]), ["from kubeadm's default"])
	count(found("services", null, ["10.96.0.0/12"])) == 0
}

test_a_range_that_is_added_takes_nothing_away if {
	count(found("pods", ["192.168.0.0/16"], ["192.168.0.0/16", "fd00::/56"])) == 0
	count(found("pods", null, ["192.168.0.0/16"])) == 0
}
