package rules.aks["aks-byo-cni-missing_test"]

import data.fixture
import data.rules.aks["aks-byo-cni-missing"] as rule

found(base, changes) := result if {
	result := rule.findings with input as fixture.review_template_of(base, "control_plane", changes)
}

none := {"control_plane": {"spec": {"networkPlugin": "none"}}}

chart(name) := {"cni": object.union(fixture.v1beta2.cni, {"spec": {"chartName": name, "clusterSelector": null}})}

test_no_cni if {
	count(found(fixture.aks, none)) == 1
	count(found(fixture.aks, object.union(none, chart("metrics-server")))) == 1
	count(found(fixture.aso, fixture.embedded("control_plane", {"spec": {"networkProfile": {"networkPlugin": "none"}}}))) == 1
}

test_other_plugins if {
	count(found(fixture.aks, {})) == 0
	count(found(fixture.aso, {})) == 0
}

test_provided_declared_or_unknown if {
	every change in [
		chart("cilium"), chart("our-platform-bundle"), {"cluster": null},
		{"cluster": {"metadata": {"labels": {"cni": "cilium"}}}},
		{"cluster": {"metadata": {"annotations": {"capz-guard.dev/cni": "manual"}}}},
	] {
		count(found(fixture.aks, object.union(none, change))) == 0
	}
}

test_an_extension_may_install_one if {
	extensions := {"control_plane": {"spec": {"extensions": [{"name": "flux", "extensionType": "microsoft.flux"}]}}}
	count(found(fixture.aks, object.union(none, extensions))) == 0
	bare := fixture.embedded("control_plane", {"spec": {"networkProfile": {"networkPlugin": "none"}}})
	extension := fixture.embedded("infrastructure", {"apiVersion": "kubernetesconfiguration.azure.com/v1api20241101", "kind": "Extension"})
	count(found(fixture.aso, object.union(bare, extension))) == 0
}
