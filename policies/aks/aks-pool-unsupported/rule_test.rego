package rules.aks["aks-pool-unsupported_test"]

import data.fixture
import data.rules.aks["aks-pool-unsupported"] as rule

found(base, name, changes) := result if result := rule.findings with input as fixture.review_template_of(base, name, changes)

windows(network) := found(fixture.aks, "user_pool", {"user_pool": {"spec": {"osType": "Windows"}}, "control_plane": {"spec": network}})

embedded(spec) := found(fixture.aso, "user_pool", fixture.embedded("user_pool", {"spec": spec}))

test_windows if {
	fixture.only(windows({"networkPlugin": "kubenet"}), ["kubenet"])
	fixture.only(windows({"networkDataplane": "cilium"}), ["cilium"])
}

test_limits if {
	fixture.only(embedded({"maxPods": 300}), ["300"])
	fixture.only(embedded({"nodeLabels": {"kubernetes.io/role": "batch"}}), ["reserves"])
}

test_look_alikes if {
	count(windows({"networkPlugin": "azure"})) == 0
	count(found(fixture.aks, "user_pool", {"control_plane": {"spec": {"networkPlugin": "kubenet"}}})) == 0
	count(embedded({"maxPods": 250, "nodeLabels": {"example.org/role": "batch", "kubernetes.azure.com/scalesetpriority": "spot"}})) == 0
}
