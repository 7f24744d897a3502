package rules.network["rke2-registration-port_test"]

import data.fixture
import data.rules.network["rke2-registration-port"] as rule

changes(method, network) := {
	"cluster": {"spec": {"controlPlaneRef": {"kind": "RKE2ControlPlane"}}},
	"control_plane": {"kind": "RKE2ControlPlane", "spec": {"registrationMethod": method, "kubeadmConfigSpec": null}},
	"azure_cluster": {"spec": {"networkSpec": network}},
}

bases(network) := {object.get(finding, "basis", "related") | some finding in result} if {
	result := rule.findings with input as fixture.review("azure_cluster", changes("control-plane-endpoint", network))
}

forwarded(port) := {"additionalAPIServerLBPorts": [{"name": "rke2", "port": port}]}

allowed(ports) := {"subnets": [{"name": "cp", "role": "control-plane", "securityGroup": {"securityRules": [{
	"name": "rke2", "direction": "Inbound", "protocol": "Tcp",
	"source": "*", "destinationPorts": ports,
}]}}]}

test_closed if {
	bases({}) == {"related", "likely"}
	bases({"subnets": [{"name": "nodes", "role": "node"}]}) == {"related", "likely"}
	bases(object.union(forwarded(9346), allowed("9345"))) == {"related"}
	bases(object.union(forwarded(9345), allowed("22"))) == {"likely"}
	count(rule.findings) == 2 with input as fixture.review_of(fixture.v1beta1, "azure_cluster", changes("control-plane-endpoint", {}))
}

test_open if {
	bases(object.union(forwarded(9345), allowed("9000-9999"))) == set()
	bases(object.union(forwarded(9345), {"apiServerLB": {"type": "Internal"}})) == set()
	bases(object.union(forwarded(9345), {"vnet": {"name": "spoke", "resourceGroup": "network"}})) == set()
}

test_other_methods if count(rule.findings) == 0 with input as fixture.review("azure_cluster", changes("internal-first", {}))

test_unknown if {
	network := object.union(forwarded("${PORT}"), allowed("${PORT}"))
	count(rule.findings) == 0 with input as fixture.review_template("azure_cluster", changes("control-plane-endpoint", network))
}

test_a_host_of_ones_own_may_be_another_load_balancer if {
	every host, basis in {"api.example.org": "likely", "shop-1a2b.westeurope.cloudapp.azure.com": "related"} {
		endpoint := {"azure_cluster": {"spec": {"controlPlaneEndpoint": {"host": host, "port": 6443}}}}
		review := fixture.review("azure_cluster", object.union(changes("control-plane-endpoint", allowed("9345")), endpoint))
		fixture.only(rule.findings, [basis]) with input as review
	}
}

test_the_default_method if count(rule.findings) == 2 with input as fixture.review("azure_cluster", changes(null, {}))
