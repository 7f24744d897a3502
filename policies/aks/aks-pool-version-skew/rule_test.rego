package rules.aks["aks-pool-version-skew_test"]

import data.fixture
import data.rules.aks["aks-pool-version-skew"] as rule

found(base, version, changes) := result if {
	result := rule.findings with input as fixture.review_template_of(base, "user", object.union(changes, at(version)))
}

at(version) := {"user": fixture.template({"version": version})}

test_skew if {
	every base in [fixture.aks, fixture.aso] {
		fixture.only(found(base, "v1.34.10", {}), ["newer", "1.34.10", "1.34.3"])
		fixture.only(found(base, "v1.30.9", {}), ["older", "at least 1.31"])
		every version in ["v1.34.3", "v1.34", "v1.31.0", "${VERSION}", null] {
			count(found(base, version, {})) == 0
		}
	}
}

test_embedded_versions if {
	fixture.only(found(fixture.aso, null, fixture.embedded("user_pool", {"spec": {"orchestratorVersion": "1.35"}})), ["newer"])
	unset := {"control_plane": {"spec": {"version": null}}}
	embedded := object.union(unset, fixture.embedded("control_plane", {"spec": {"kubernetesVersion": "1.33"}}))
	fixture.only(found(fixture.aso, "v1.34.3", embedded), ["newer"])
	count(found(fixture.aso, "v1.33.9", embedded)) == 0
	count(found(fixture.aso, "v1.35.0", unset)) == 0
}

test_upgraded_by_aks if {
	upgraded := {"control_plane": {"status": {"autoUpgradeVersion": "v1.38.1"}}}
	count(found(fixture.aks, "v1.38.0", upgraded)) == 0
	count(found(fixture.aks, "v1.34.3", upgraded)) == 0
	count(found(fixture.aso, "v1.35.0", {"control_plane": {"status": {"version": "v1.35.1"}}})) == 0
}

test_patched_version if {
	patches := [`{"spec": {"kubernetesVersion": "1.35.0"}}`]
	count(found(fixture.aks, "v1.35.0", {"control_plane": {"spec": {"asoManagedClusterPatches": patches}}})) == 0
}

following(channel) := {"spec": {"autoUpgradeProfile": {"upgradeChannel": channel}}}

warns(findings) if fixture.only(findings, ["likely"])

test_a_channel_may_have_moved_the_control_plane if {
	warns(found(fixture.aks, "v1.34.5", {"control_plane": following("patch")}))
	warns(found(fixture.aks, "v1.35.0", {"control_plane": following("${CHANNEL}")}))
	warns(found(fixture.aso, "v1.35.0", fixture.embedded("control_plane", following("stable"))))
	warns(found(fixture.aks, "v1.35.0", {"control_plane": {"spec": {"asoManagedClusterPatches": [yaml.marshal(following("rapid"))]}}}))
}

test_a_channel_that_has_not if {
	every plane in [following("patch"), following("node-image"), object.union(following("rapid"), {"status": {"version": "v1.34.3"}})] {
		fixture.only(found(fixture.aks, "v1.35.0", {"control_plane": plane}), ["which AKS refuses."])
	}
}
