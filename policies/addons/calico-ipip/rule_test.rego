package rules.addons["calico-ipip_test"]

import data.fixture
import data.rules.addons["calico-ipip"] as rule

bases(changes) := [finding.basis | some finding in result] if result := rule.findings with input as fixture.review("cluster", changes)

chart(installation) := {"cni": {"spec": {"chartName": "tigera-operator", "valuesTemplate": yaml.marshal({"installation": installation})}}}

pool(fields) := {"calicoNetwork": {"ipPools": [object.union({"cidr": "192.168.0.0/16"}, fields)]}}

manifest(document) := {
	"cni": null,
	"map": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "calico"}, "data": {"calico.yaml": yaml.marshal(document)}},
	"set": {
		"apiVersion": "addons.cluster.x-k8s.io/v1beta2", "kind": "ClusterResourceSet", "metadata": {"name": "calico"},
		"spec": {"clusterSelector": {"matchLabels": {"cni": "cilium"}}, "resources": [{"kind": "ConfigMap", "name": "calico"}]},
	},
}

node(env) := manifest({"kind": "DaemonSet", "spec": {"template": {"spec": {"containers": [{
	"image": "calico/node:v3.29.4",
	"env": [{"name": name, "value": value} | some name, value in env],
}]}}}})

test_chart if {
	bases(chart(pool({"encapsulation": "IPIP"}))) == ["related"]
	bases(chart(pool({"encapsulation": "IPIPCrossSubnet"}))) == ["likely"]
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "cluster", chart(pool({"encapsulation": "IPIP"})))
}

test_installation_in_a_manifest if {
	bases(manifest({"apiVersion": "operator.tigera.io/v1", "kind": "Installation", "spec": pool({"encapsulation": "IPIP"})})) == ["related"]
}

test_operator_default if {
	bases(chart(pool({}))) == ["likely"]
	bases(chart({})) == ["likely"]
	bases(chart({"calicoNetwork": {"bgp": "Disabled"}})) == ["likely"]
	bases(chart(object.union(pool({}), {"calicoNetwork": {"bgp": "Disabled"}}))) == ["likely"]
	bases(object.union(chart({}), {"cluster": {"spec": {"clusterNetwork": {"pods": {"cidrBlocks": ["2001:db8::/56"]}}}}})) == []
}

test_chart_look_alikes if {
	every installation in [
		pool({"encapsulation": "VXLAN"}),
		pool({"encapsulation": "None"}),
		pool({"encapsulation": "${MODE}"}),
		pool({"cidr": "2001:db8::/56"}),
		{"cni": {"type": "AzureVNET"}},
		{"kubernetesProvider": "AKS"},
		{"enabled": false},
		object.union(pool({"encapsulation": "VXLAN"}), {"calicoNetwork": {"bgp": "Disabled"}}),
		{"calicoNetwork": {"ipPools": []}},
		{"calicoNetwork": "${NETWORK}"},
	] {
		bases(chart(installation)) == []
	}
}

test_environment if {
	bases(node({"CALICO_IPV4POOL_IPIP": "Always"})) == ["related"]
	bases(node({"CALICO_IPV4POOL_IPIP": "CrossSubnet"})) == ["likely"]
	bases(node({"CALICO_IPV4POOL_IPIP": "Never"})) == []
	bases(node({"CALICO_IPV4POOL_IPIP": "Always", "CALICO_NETWORKING_BACKEND": "none"})) == []
	bases(node({"CALICO_IPV4POOL_IPIP": "Always", "NO_DEFAULT_POOLS": "true"})) == []
}

test_the_word_in_a_crd if bases(manifest({"kind": "CustomResourceDefinition", "spec": {"enum": ["IPIP", "VXLAN"]}})) == []
