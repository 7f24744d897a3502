package rules.network["cidr-overlap_test"]

import data.fixture
import data.rules.network["cidr-overlap"] as rule

found(base, pods, services) := result if {
	result := rule.findings with input as fixture.review_template_of(base, "cluster", network(pods, services))
}

network(pods, services) := {"cluster": {"spec": {"clusterNetwork": {"pods": {"cidrBlocks": pods}, "services": {"cidrBlocks": services}}}}}

test_overlap if {
	fixture.only(found(fixture.v1beta1, ["10.0.0.0/8"], ["10.96.0.0/12"]), ["10.0.0.0/8", "10.96.0.0/12"])
	fixture.only(found(fixture.v1beta2, ["10.244.0.0/16", "fd00::/56"], ["10.96.0.0/12", "fd00::/108"]), [`"cidrBlocks",1`])
}

test_overlap_with_the_default_virtual_network if {
	count(found(fixture.v1beta2, ["10.244.0.0/16"], ["10.0.0.0/16"])) == 0
}

test_unknown_malformed_or_aks if {
	count(found(fixture.v1beta2, ["${PODS}", "10.0.0.0"], ["10.0.0.0/16"])) == 0
	count(found(fixture.aks, ["10.0.0.0/8"], ["10.0.0.0/16"])) == 0
}

test_no_room_for_pods if {
	fixture.only(found(fixture.v1beta2, ["10.96.0.0/16"], ["10.96.0.0/12"]), ["certain"])
	fixture.only(found(fixture.v1beta2, ["10.96.0.0/12"], ["10.96.0.0/12"]), ["certain"])
}

calico(values) := object.union(fixture.v1beta2, {"cni": {"spec": {"chartName": "tigera-operator", "valuesTemplate": concat("\n", [
	"installation:",
	"  calicoNetwork: {ipPools: [{cidr: '{{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}'}]}",
	values,
])}}})

test_services_carved_from_the_pod_range if {
	fixture.only(found(fixture.v1beta2, ["10.0.0.0/8"], ["10.96.0.0/12"]), ["likely"])
	fixture.only(found(calico(""), ["10.0.0.0/8"], ["10.96.0.0/12"]), ["related"])
	fixture.only(found(calico("  cni: {ipam: {type: HostLocal}}"), ["10.0.0.0/8"], ["10.96.0.0/12"]), ["likely"])
}
