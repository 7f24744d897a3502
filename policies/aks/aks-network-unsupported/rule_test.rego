package rules.aks["aks-network-unsupported_test"]

import data.fixture
import data.rules.aks["aks-network-unsupported"] as rule

found(base, name, changes) := result if result := rule.findings with input as fixture.review_template_of(base, name, changes)

managed(use, block, spec) := found(fixture.aks, "control_plane", {
	"cluster": {"spec": {"clusterNetwork": {use: {"cidrBlocks": [block]}}}},
	"control_plane": {"spec": spec},
})

embedded(profile) := found(fixture.aso, "control_plane", fixture.embedded("control_plane", {"spec": {"networkProfile": profile}}))

test_reserved if {
	fixture.only(managed("services", "172.30.0.0/20", {}), ["service range", "172.30.0.0/16"])
	count(managed("pods", "172.16.0.0/12", {"networkPlugin": "kubenet"})) == 2
	fixture.only(managed("pods", "10.244.0.0/16", {"virtualNetwork": {"subnet": {"cidrBlock": "172.31.0.0/24"}}}), ["node subnet"])
}

test_sizes if {
	fixture.only(embedded({"serviceCidr": "10.96.0.0/11"}), ["larger than a /12"])
	fixture.only(embedded({"networkPluginMode": "overlay", "podCidr": "192.168.0.0/24"}), ["second one"])
}

test_combinations if {
	fixture.only(embedded({"networkPlugin": "kubenet", "networkPolicy": "azure"}), ["kubenet"])
	fixture.only(embedded({"networkDataplane": "cilium", "networkPolicy": "calico"}), ["calico"])
}

test_look_alikes if {
	count(managed("services", "172.29.0.0/16", {})) == 0
	count(managed("pods", "172.16.0.0/12", {"networkPlugin": "azure"})) == 0
	count(embedded({"networkPlugin": "kubenet", "networkPolicy": "calico", "serviceCidr": "${SERVICES}"})) == 0
}
