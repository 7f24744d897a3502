package rules.addons["calico-pool-mismatch_test"]

import data.fixture
import data.rules.addons["calico-pool-mismatch"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

pool(block) := found("cluster", {"cni": {"spec": {
	"chartName": "tigera-operator",
	"valuesTemplate": sprintf("installation: {calicoNetwork: {ipPools: [{cidr: '%s'}]}}", [block]),
}}})

test_outside if {
	fixture.only(pool("10.244.0.0/16"), ["10.244.0.0/16"])
	count(pool("192.168.0.0/15")) == 1
}

test_look_alikes if {
	count(pool("192.168.0.0/16")) == 0
	count(pool("192.168.128.0/17")) == 0
	count(pool("{{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}")) == 0
}
