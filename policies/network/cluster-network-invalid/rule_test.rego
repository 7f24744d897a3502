package rules.network["cluster-network-invalid_test"]

import data.fixture
import data.rules.network["cluster-network-invalid"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

ranges(use, blocks) := {"cluster": {"spec": {"clusterNetwork": {use: {"cidrBlocks": blocks}}}}}

on(use, blocks) := found("cluster", ranges(use, blocks))

told(blocks, name, value) := found("cluster", object.union(ranges("pods", blocks), {"control_plane": plane})) if {
	manager := {"extraArgs": [{"name": name, "value": value}]}
	plane := {"spec": {"kubeadmConfigSpec": {"clusterConfiguration": {"controllerManager": manager}}}}
}

test_service_size if {
	fixture.only(on("services", ["10.0.0.0/11"]), ["21 host bits"])
	fixture.only(on("services", ["10.0.0.0/29"]), ["3 host bits"])
	fixture.only(on("services", ["10.0.0.0/12", "fd00::/64"]), ["/108"])
}

test_families if {
	fixture.only(on("pods", ["192.168.0.0/16", "172.16.0.0/16"]), ["second range"])
	fixture.only(on("pods", ["fd00::/56"]), ["likely", "in common"])
}

test_pod_size if {
	fixture.only(on("pods", ["192.168.0.0/25"]), ["related", "smaller"])
	fixture.only(on("pods", ["192.168.0.0/16", "fd00::/40"]), ["related", "65,536"])
	fixture.only(on("pods", ["192.168.0.0/23"]), ["likely", "only 2"])
	fixture.only(told(["192.168.0.0/25"], "allocate-node-cidrs", "false"), ["likely", "smaller"])
}

test_look_alikes if {
	count(on("services", ["10.96.0.0/12", "fd00::/108"])) == 0
	count(on("pods", ["10.0.0.0/8", "fd00::/56"])) == 0
	count(on("pods", ["192.168.0.0/21"])) == 0
	count(told(["192.168.0.0/24"], "node-cidr-mask-size-ipv4", "28")) == 0
	count(told(["192.168.0.0/24"], "node-cidr-mask-size", "28")) == 0
	other := {"cluster": {"spec": {"controlPlaneRef": {"kind": "Other"}}}}
	count(found("cluster", object.union(ranges("services", ["10.0.0.0/8"]), other))) == 0
}

test_unknown if {
	count(on("pods", ["${PODS}"])) == 0
	count(found("cluster", object.union(ranges("pods", ["192.168.0.0/25"]), {"control_plane": null, "ccm": null}))) == 0
}
