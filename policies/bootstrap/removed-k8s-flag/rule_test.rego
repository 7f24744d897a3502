package rules.bootstrap["removed-k8s-flag_test"]

import data.fixture
import data.rules.bootstrap["removed-k8s-flag"] as rule

args(name) := [{"name": "v", "value": "2"}, {"name": name, "value": "x"}]

kubelet(section, name) := {section: {"nodeRegistration": {"kubeletExtraArgs": args(name)}}}

component(field, name) := {"clusterConfiguration": {field: {"extraArgs": args(name)}}}

control_plane(version, spec) := fixture.review("control_plane", {"control_plane": {"spec": {
	"version": version,
	"kubeadmConfigSpec": spec,
}}})

worker(version, spec) := fixture.review("worker_bootstrap", {
	"deployment": fixture.template({"version": version}),
	"worker_bootstrap": fixture.template(spec),
})

bases(review) := [finding.basis | some finding in result] if result := rule.findings with input as review

test_api_server if {
	bases(control_plane("v1.33.0", component("apiServer", "cloud-provider"))) == ["certain"]
	bases(control_plane("v1.32.9", component("apiServer", "cloud-provider"))) == []
	bases(control_plane("v1.35.0", component("controllerManager", "cloud-config"))) == []
}

test_kubelet if {
	every name, minor in {"azure-container-registry-config": 30, "cloud-config": 34, "pod-infra-container-image": 35} {
		bases(worker(sprintf("v1.%d.0", [minor]), kubelet("joinConfiguration", name))) == ["related"]
		bases(worker(sprintf("v1.%d.9", [minor - 1]), kubelet("joinConfiguration", name))) == []
	}
}

test_only_the_first_node_reads_init if {
	review := control_plane("v1.34.3", kubelet("initConfiguration", "cloud-config"))
	bases(review) == ["certain"]
	bases(object.union(review, {"request": {"operation": "UPDATE"}})) == ["likely"]
	bases(worker("v1.34.3", kubelet("initConfiguration", "cloud-config"))) == []
}

test_rewrite if {
	some finding in rule.findings with input as control_plane("v1.34.3", component("apiServer", "cloud-config"))
	finding.rewrite == [{"op": "remove", "path": "/spec/kubeadmConfigSpec/clusterConfiguration/apiServer/extraArgs/1"}]
}

test_both_api_versions_give_one_message if {
	spec := {"clusterConfiguration": {"apiServer": {"extraArgs": {"cloud-config": "x"}}}}
	changes := {"control_plane": {"spec": {"kubeadmConfigSpec": spec}}}
	some old in rule.findings with input as fixture.review_of(fixture.v1beta1, "control_plane", changes)
	some new in rule.findings with input as control_plane("v1.35.0", component("apiServer", "cloud-config"))
	old.message == new.message
}

test_version_not_known if bases(worker(null, kubelet("joinConfiguration", "cloud-config"))) == []

given(component, name) := result if {
	config := {"clusterConfiguration": {component: {"extraArgs": [{"name": name, "value": "1"}]}}}
	result := rule.findings with input as fixture.review("control_plane", {"control_plane": {"spec": {"kubeadmConfigSpec": config}}})
}

test_every_component if {
	fixture.only(given("controllerManager", "pod-eviction-timeout"), ["1.27"])
	fixture.only(given("scheduler", "logtostderr"), ["kube-scheduler", "1.26"])
	count(given("scheduler", "pod-eviction-timeout")) == 0
}

test_a_name_with_dashes if {
	fixture.only(given("apiServer", "--profiling"), ["name it profiling"])
	count(given("apiServer", "profiling")) == 0
}
