package rules.addons["cni-label-unmatched_test"]

import data.fixture
import data.rules.addons["cni-label-unmatched"] as rule

found(changes) := result if result := rule.findings with input as fixture.review("cluster", changes)

test_matched if count(found({})) == 0

test_names_the_label_that_would_match if {
	some finding in found({"cluster": {"metadata": {"labels": {"cni": "cillium"}}}})
	contains(finding.message, "cni=cillium")
	contains(finding.fix, "cni=cilium (for HelmChartProxy/cilium)")
}

test_does_not_name_another_namespace if {
	some finding in found({"cni": {"metadata": {"namespace": "secret-team", "name": "secret-name"}}})
	contains(finding.fix, "another namespace")
	not contains(finding.fix, "secret")
}

test_no_addon_at_all if {
	some finding in found({"cni": null})
	contains(finding.fix, "capz-guard.dev/cni: manual")
}

test_v1beta1 if {
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "cluster", {"cni": null})
}

test_annotated if {
	count(found({"cni": null, "cluster": {"metadata": {"annotations": {"capz-guard.dev/cni": "manual"}}}})) == 0
}

test_unknown_addon if count(found({"cni": {"spec": {"chartName": "our-network"}}})) == 0

test_no_label if count(found({"cluster": {"metadata": {"labels": {"cni": null}}}})) == 0

test_a_variable_in_the_label_may_match if {
	changes := {"cluster": {"metadata": {"labels": {"cni": "${CNI}"}}}}
	count(rule.findings) == 0 with input as fixture.review_template("cluster", changes)
}

test_a_cluster_that_is_built_elsewhere if {
	external := {"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "installer"}}}
	count(found({"cni": null, "cluster": {"spec": {"controlPlaneRef": null}}, "azure_cluster": external})) == 0
}
