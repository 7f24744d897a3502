package rules.addons["cni-conflict_test"]

import data.fixture
import data.rules.addons["cni-conflict"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

rke2(spec) := {
	"cluster": {"spec": {"controlPlaneRef": {"kind": "RKE2ControlPlane"}}},
	"control_plane": {"kind": "RKE2ControlPlane", "spec": spec},
}

test_two if fixture.only(found("cluster", rke2({})), ["HelmChartProxy cilium"])

test_look_alikes if {
	count(found("cluster", {})) == 0
	count(found("cluster", rke2({"serverConfig": {"cni": "none"}}))) == 0
	count(found("cluster", rke2({"files": [{"content": "cni: none"}]}))) == 0
	count(found("cluster", object.union(rke2({}), {"cni": null}))) == 0
}
