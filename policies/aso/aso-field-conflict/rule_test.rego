package rules.aso["aso-field-conflict_test"]

import data.fixture
import data.rules.aso["aso-field-conflict"] as rule

found(name, spec, changes) := result if {
	all_changes := object.union(changes, fixture.embedded(name, {"spec": spec}))
	result := rule.findings with input as fixture.review_template_of(fixture.aso, name, all_changes)
}

pods := {"cluster": {"spec": {"clusterNetwork": {"pods": {"cidrBlocks": ["192.168.0.0/16"]}}}}}

managed_by(name) := {"user": {"metadata": {"annotations": {"cluster.x-k8s.io/replicas-managed-by": name}}}}

test_cluster_version if {
	count(found("control_plane", {"kubernetesVersion": "1.34.3"}, {})) == 0
	count(found("control_plane", {"kubernetesVersion": "${VERSION}"}, {})) == 0
	count(found("control_plane", {"kubernetesVersion": "1.33"}, {"control_plane": {"spec": {"version": null}}})) == 0
	every version in ["v1.34.3", "1.34", 1.34] {
		fixture.only(found("control_plane", {"kubernetesVersion": version}, {}), ["certain", "/spec/resources/0/spec/kubernetesVersion"])
	}
}

test_pool_profiles if {
	fixture.only(found("control_plane", {"agentPoolProfiles": []}, {}), ["builds that list"])
}

test_ranges if {
	fixture.only(found("control_plane", {"networkProfile": {"podCidr": "10.244.0.0/16"}}, pods), ["related", "192.168.0.0/16"])
	count(found("control_plane", {"networkProfile": {"podCidr": "192.168.0.0/16", "serviceCidr": "10.2.0.0/16"}}, pods)) == 0
}

test_pool if {
	count(found("user_pool", {"orchestratorVersion": "1.34.3", "count": 2}, {})) == 0
	fixture.only(found("user_pool", {"orchestratorVersion": "1.33.0"}, {}), ["MachinePool's version"])
	fixture.only(found("user_pool", {"count": 3}, {}), ["related"])
}

test_autoscaling if {
	fixture.only(found("user_pool", {"count": 3, "enableAutoScaling": true}, {}), ["likely"])
	fixture.only(found("user_pool", {"count": 3}, managed_by("autoscaler")), ["likely"])
	fixture.only(found("user_pool", {"enableAutoScaling": true}, managed_by("true")), ["AKS is to scale"])
	count(found("user_pool", {"enableAutoScaling": true}, managed_by("aks"))) == 0
}

test_default_replicas if {
	every number, expected in {3: 1, 1: 0} {
		changes := object.union(fixture.embedded("user_pool", {"spec": {"count": number}}), {"user": {"spec": {"replicas": null}}})
		count(rule.findings) == expected with input as fixture.review_of(fixture.aso, "user_pool", changes)
	}
}
