package rules.references["ref-wrong-kind_test"]

import data.fixture
import data.rules.references["ref-wrong-kind"] as rule

found(base, name, change) := result if {
	result := rule.findings with input as fixture.review_template_of(base, name, {name: change})
}

infrastructure(kind) := {"infrastructureRef": {"kind": kind}}

bootstrap(kind) := fixture.template({"bootstrap": {"configRef": {"kind": kind}}})

test_wrong_kinds if {
	every base in [fixture.v1beta1, fixture.v1beta2] {
		fixture.only(found(base, "deployment", fixture.template(infrastructure("AzureMachine"))), ["to AzureMachineTemplate,"])
		fixture.only(found(base, "deployment", bootstrap("KubeadmConfig")), ["to KubeadmConfigTemplate,"])
		fixture.only(found(base, "pool", fixture.template(infrastructure("AzureMachineTemplate"))), ["to AzureMachinePool,"])
		fixture.only(found(base, "pool", bootstrap("KubeadmConfigTemplate")), ["to KubeadmConfig,"])
		fixture.only(found(base, "cluster", {"spec": infrastructure("AzureClusterTemplate")}), ["to AzureCluster,"])
	}
}

test_control_plane if {
	wrong := infrastructure("AzureMachinePool")
	count(found(fixture.v1beta1, "control_plane", {"spec": {"machineTemplate": wrong}})) == 1
	count(found(fixture.v1beta2, "control_plane", {"spec": {"machineTemplate": {"spec": wrong}}})) == 1
}

test_right_kinds_and_other_providers if {
	count(found(fixture.v1beta2, "pool", bootstrap("TalosConfigTemplate"))) == 0
	count(found(fixture.v1beta2, "cluster", {"spec": infrastructure("AWSClusterTemplate")})) == 0
	every name in ["cluster", "control_plane", "deployment", "pool"] {
		count(found(fixture.v1beta2, name, {})) == 0
	}
}

plane(ref) := {"spec": {"controlPlaneRef": ref}}

test_wrong_groups if {
	wrong := plane({"apiGroup": "infrastructure.cluster.x-k8s.io"})
	fixture.only(found(fixture.v1beta2, "cluster", wrong), ["certain", "write controlplane.cluster.x-k8s.io", "apiGroup"])
	aks := plane({"apiGroup": "controlplane.cluster.x-k8s.io"})
	fixture.only(found(fixture.aks, "cluster", aks), ["certain", "write infrastructure.cluster.x-k8s.io"])
	core := fixture.template({"bootstrap": {"configRef": {"apiVersion": "cluster.x-k8s.io/v1beta1"}}})
	fixture.only(found(fixture.v1beta1, "pool", core), ["certain", "apiVersion"])
	fixture.only(found(fixture.v1beta2, "cluster", plane({"apiGroup": "planes.example.org"})), ["likely"])
}

test_slips if {
	every kind, basis in {
		"KubeadmConfigTemplates": "certain", "KubeAdmConfigTemplate": "certain",
		"KubeadmConfigTempalte": "likely", "KubadmConfigTemplate": "likely",
	} {
		fixture.only(found(fixture.v1beta2, "deployment", bootstrap(kind)), [basis, "to KubeadmConfigTemplate"])
	}
}

test_groups_and_kinds_that_only_look_wrong if {
	every ref in [
		{"kind": "RKEControlPlane", "apiGroup": "rke.cattle.io"}, {"kind": "K0sControlPlane"},
		{"kind": "KamajiControlPlane"}, {"apiGroup": "${GROUP}"},
	] {
		count(found(fixture.v1beta2, "cluster", plane(ref))) == 0
	}
}

test_right_groups if {
	count(found(fixture.aso, "cluster", {})) == 0
	count(found(fixture.v1beta1, "control_plane", {})) == 0
}

class_with(group) := found({}, "class", {
	"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": {"name": "azure"},
	"spec": {"controlPlane": {"templateRef": {"apiVersion": $"{group}/v1beta2", "kind": "KubeadmControlPlaneTemplate", "name": "a"}}},
})

test_a_class if {
	fixture.only(class_with("bootstrap.cluster.x-k8s.io"), ["certain", "templateRef"])
	count(class_with("controlplane.cluster.x-k8s.io")) == 0
}
