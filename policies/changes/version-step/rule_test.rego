package rules.changes["version-step_test"]

import data.fixture
import data.rules.changes["version-step"] as rule

found(base, name, from, to) := result if {
	result := rule.findings with input as fixture.update_of(object.union(base, {name: from}), name, {name: to})
}

plane(version) := {"spec": {"version": version}}

pool(version) := fixture.template({"version": version})

test_a_lowered_control_plane if {
	fixture.only(found(fixture.v1beta2, "control_plane", plane("v1.33.1"), plane("v1.32.9")), ["down from v1.33.1 to v1.32.9"])
	count(found(fixture.v1beta2, "control_plane", plane("v1.33.2"), plane("v1.33.1"))) == 0
	fixture.only(found(fixture.aso, "control_plane", plane("v1.33.10"), plane("v1.33.9")), ["AKS does not support"])
	fixture.only(found(fixture.aso, "control_plane", plane("v1.33.1"), plane("1.32")), ["AKS does not support"])
	count(found(fixture.aso, "control_plane", plane("v1.33.1"), plane("1.33"))) == 0
}

test_a_skipped_minor if {
	fixture.only(found(fixture.aks, "control_plane", plane("v1.32.6"), plane("v1.34.3")), ["upgrade to 1.33 first"])
	count(found(fixture.aks, "control_plane", plane("v1.32.6"), plane("v1.33.3"))) == 0
}

test_an_embedded_version if {
	at := [object.union(fixture.embedded("control_plane", {"spec": {"kubernetesVersion": version}}).control_plane, plane(null)) |
		some version in ["1.32.6", "1.34.3"]
	]
	fixture.only(found(fixture.aso, "control_plane", at[0], at[1]), ["skips from 1.32.6"])
}

test_only_the_pools_of_aks_cannot_go_back if {
	fixture.only(found(fixture.aks, "user", pool("v1.33.1"), pool("v1.32.1")), ["AKS does not support"])
	count(found(fixture.aks, "user", pool("v1.31.1"), pool("v1.33.1"))) == 0
	count(found(fixture.v1beta2, "pool", pool("v1.33.1"), pool("v1.32.1"))) == 0
}
