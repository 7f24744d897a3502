package rules.bootstrap["version-malformed_test"]

import data.fixture
import data.rules.bootstrap["version-malformed"] as rule

found(base, name, changes) := result if result := rule.findings with input as fixture.review_template_of(base, name, changes)

k3s(version) := found(fixture.v1beta2, "control_plane", {"control_plane": {"kind": "KThreesControlPlane", "spec": {"version": version}}})

pool(version) := found(fixture.aso, "user_pool", fixture.embedded("user_pool", {"spec": {"orchestratorVersion": version}}))

plane(version) := found(fixture.aso, "control_plane", {"control_plane": {"spec": {"version": version}}})

test_malformed if {
	fixture.only(k3s("v1.34.3"), ["K3s"])
	fixture.only(pool("v1.34.3"), ["orchestratorVersion"])
	fixture.only(plane("v1.34.x"), ["AKS"])
}

test_look_alikes if {
	count(k3s("v1.34.3+k3s1")) == 0
	count(pool("1.34")) == 0
	count(plane("v1.34.3")) == 0
	count(plane("${VERSION}")) == 0
}
