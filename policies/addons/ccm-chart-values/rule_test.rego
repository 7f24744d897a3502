package rules.addons["ccm-chart-values_test"]

import data.fixture
import data.rules.addons["ccm-chart-values"] as rule

faults(values, changes) := {finding.key[0] | some finding in result} if {
	result := rule.findings with input as fixture.review("cluster", object.union({"ccm": {"spec": {"valuesTemplate": values}}}, changes))
}

manager(values) := sprintf("infra: {clusterName: shop}\ncloudControllerManager: {%s}", [values])

pods(blocks) := {"cluster": {"spec": {"clusterNetwork": {"pods": {"cidrBlocks": blocks}}}}}

test_correct if count(rule.findings) == 0 with input as fixture.review("cluster", {})

test_defaults if {
	faults("", {}) == {"clusterCIDR", "clusterName"}
	faults("", pods(["10.244.0.0/16"])) == {"clusterName"}
	count(rule.findings) == 2 with input as fixture.review_of(fixture.v1beta1, "cluster", {"ccm": {"spec": {"valuesTemplate": ""}}})
}

test_dual_stack if {
	both := pods(["192.168.0.0/16", "2001:db8::/56"])
	faults(manager(`clusterCIDR: "2001:db8::/56, 192.168.0.0/16"`), both) == set()
	faults(manager("clusterCIDR: 192.168.0.0/16"), both) == {"clusterCIDR"}
}

test_range_not_used if {
	faults(manager(`allocateNodeCidrs: false, configureCloudRoutes: "false"`), {}) == set()
	faults(manager("allocateNodeCidrs: false"), {}) == {"clusterCIDR"}
	faults("cloudControllerManager: {enabled: false}", {}) == set()
}

test_computed_values if {
	faults(manager(`clusterCIDR: "{{ .Cluster.spec.clusterNetwork.pods.cidrBlocks }}"`), {}) == set()
	faults("infra: {{ toJson .Cluster.metadata.labels }}\ncloudControllerManager: {{ toJson .Cluster.metadata.labels }}", {}) == set()
	faults("{{ toYaml .Cluster.metadata.annotations }}", {}) == set()
}

test_a_known_value_in_a_partly_computed_template if {
	faults("infra: {clusterName: other}\n{{ toYaml .Cluster.metadata.annotations }}", {}) == {"clusterName"}
}

test_no_pod_range if {
	faults(manager(""), pods([])) == set()
	count(rule.findings) == 0 with input as fixture.review_template("cluster", pods(["${PODS}"]))
}

booting(offer) := fixture.template({"image": {"marketplace": {"publisher": "p", "offer": offer, "sku": "s", "version": "latest"}}})

test_certificates if {
	right := "clusterCIDR: 192.168.0.0/16"
	faults(manager(right), {"control_plane_vm": booting("ubuntu")}) == set()
	every offer in ["azure-linux-3", "flatcar-container-linux"] {
		faults(manager(right), {"control_plane_vm": booting(offer)}) == {"caCertDir"}
		faults(manager(concat(", ", [right, "caCertDir: /etc/pki"])), {"control_plane_vm": booting(offer)}) == set()
		faults(manager(right), {"worker_vm": booting(offer)}) == set()
	}
}

test_node_selector if {
	every kind in ["RKE2ControlPlane", "KamajiControlPlane"] {
		other := {"cluster": {"spec": {"controlPlaneRef": {"kind": kind}}}}
		faults(manager("clusterCIDR: 192.168.0.0/16"), other) == {"nodeSelector"}
		every value in [`"true"`, "null"] {
			faults(manager(sprintf("clusterCIDR: 192.168.0.0/16, nodeSelector: {%s: %s}", [rule.role, value])), other) == set()
		}
	}
}
