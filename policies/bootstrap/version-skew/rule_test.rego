package rules.bootstrap["version-skew_test"]

import data.fixture
import data.rules.bootstrap["version-skew"] as rule

at(name, version) := {name: fixture.template({"version": version})}

keys(name, changes) := [finding.key | some finding in result] if result := rule.findings with input as fixture.review(name, changes)

test_skew if {
	keys("deployment", at("deployment", "v1.35.0")) == ["ahead"]
	keys("pool", at("pool", "v1.30.9")) == ["behind"]
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "deployment", at("deployment", "v1.35.0"))
}

test_other_control_planes if {
	every kind in ["RKE2ControlPlane", "KThreesControlPlane"] {
		changes := {"cluster": {"spec": {"controlPlaneRef": {"kind": kind}}}, "control_plane": {"kind": kind}}
		keys("deployment", object.union(changes, at("deployment", "v1.35.0"))) == ["ahead"]
	}
}

test_look_alikes if {
	every version in ["v1.34.3", "v1.34.9", "v1.34.3+build.1", null] {
		keys("deployment", at("deployment", version)) == []
	}
}

test_check_turned_off if {
	annotations := {"machineset.cluster.x-k8s.io/skip-preflight-checks": "KubeadmVersionSkew,KubernetesVersionSkew"}
	keys("deployment", object.union(at("deployment", "v1.35.0"), {"deployment": {"metadata": {"annotations": annotations}}})) == []
}

test_unknown if {
	keys("deployment", object.union(at("deployment", "v1.35.0"), {"control_plane": null})) == []
	count(rule.findings) == 0 with input as fixture.review_template("deployment", {"control_plane": {"spec": {"version": "${V}"}}})
}

test_kubeadm_joins_only_its_own_minor if {
	behind := at("deployment", "v1.33.7")
	keys("deployment", behind) == ["kubeadm"]
	keys("pool", at("pool", "v1.31.0")) == []
	rke2 := fixture.template({"bootstrap": {"configRef": {"kind": "RKE2ConfigTemplate"}}})
	keys("deployment", object.union(behind, {"deployment": rke2})) == []
	skipping := {"metadata": {"annotations": {"machineset.cluster.x-k8s.io/skip-preflight-checks": "KubeadmVersionSkew"}}}
	keys("deployment", object.union(behind, {"deployment": skipping})) == []
	upgrade := {"request": {"operation": "UPDATE", "neighbour": true}}
	count(rule.findings) == 0 with input as object.union(fixture.review("deployment", behind), upgrade)
}
