package rules.references["dangling-ref_test"]

import data.fixture
import data.rules.references["dangling-ref"] as rule

found(base, name, changes) := result if {
	result := rule.findings with input as fixture.review_template_of(base, name, changes)
}

topology(fields) := {"cluster": {"spec": {"topology": fields}}, "azure_cluster": null}

class := {"class": {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": {"name": "azure"}}}

test_each_reference if {
	every base in [fixture.v1beta1, fixture.v1beta2] {
		every pair in [
			["cluster", "azure_cluster"], ["cluster", "control_plane"], ["control_plane", "control_plane_vm"],
			["deployment", "worker_vm"], ["deployment", "worker_bootstrap"], ["deployment", "cluster"],
			["pool", "pool_vm"], ["pool", "pool_bootstrap"],
		] {
			count(found(base, pair[0], {})) == 0
			fixture.only(found(base, pair[0], {pair[1]: null}), [base[pair[1]].kind])
		}
	}
}

test_only_a_class_warns_on_creation if {
	request := {"request": {"operation": "CREATE"}}
	count(rule.findings) == 0 with input as object.union(fixture.review("deployment", {"worker_vm": null}), request)
	review := fixture.review("cluster", topology({"classRef": {"name": "azure"}}))
	fixture.only(rule.findings, ["ClusterClass"]) with input as object.union(review, request)
}

test_class if {
	count(found(fixture.v1beta2, "cluster", object.union(class, topology({"classRef": {"name": "azure"}})))) == 0
	count(found(fixture.v1beta1, "cluster", object.union(class, topology({"class": "azure"})))) == 0
	fixture.only(found(fixture.v1beta1, "cluster", object.union(class, topology({"class": "azure", "classNamespace": "shared"}))), ["shared"])
	count(found(fixture.v1beta1, "cluster", topology({"class": "${CLASS}"}))) == 0
}

test_left_alone if {
	every change in [
		fixture.template({"bootstrap": {"configRef": {"kind": "TalosConfigTemplate"}}}),
		fixture.template({"bootstrap": {"configRef": {"kind": "KubeadmConfig"}}}),
		fixture.template({"bootstrap": {"configRef": {"apiGroup": null}}}),
		fixture.template({"bootstrap": {"configRef": null, "dataSecretName": "boot"}}),
		{"metadata": {"labels": {"topology.cluster.x-k8s.io/owned": ""}}},
		{"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}},
	] {
		count(found(fixture.v1beta2, "deployment", {"deployment": change, "worker_bootstrap": null})) == 0
	}
}

test_suggests_the_nearest_name if {
	typo := {"deployment": fixture.template({"infrastructureRef": {"name": "shop-mdd"}})}
	some finding in rule.findings with input as fixture.review("deployment", typo)
	endswith(finding.fix, `did you mean "shop-md"?`)
}

test_a_group_with_its_own_boot_data_needs_no_walk if {
	review := fixture.review("deployment", {"deployment": fixture.template({"bootstrap": {"configRef": null, "dataSecretName": "boot"}})})
	count(rule.findings) == 0 with input as json.remove(review, ["cluster/AzureMachineTemplate"])
}

class_of(api, spec) := {"class": object.union(class.class, {"apiVersion": $"cluster.x-k8s.io/{api}", "spec": spec})}

names(field, obj) := {field: {"apiVersion": obj.apiVersion, "kind": obj.kind, "name": obj.metadata.name}}

workers(field) := {
	"bootstrap": names(field, fixture.v1beta2.worker_bootstrap),
	"infrastructure": names(field, fixture.v1beta2.worker_vm),
}

plane_template := {
	"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2",
	"kind": "KubeadmControlPlaneTemplate",
	"metadata": {"name": "plane"},
}

plane(field) := object.union(names(field, plane_template), {"machineInfrastructure": names(field, fixture.v1beta2.control_plane_vm)})

classes := [
	class_of("v1beta1", {"controlPlane": plane("ref"), "workers": {"machineDeployments": [{"template": workers("ref")}]}}),
	class_of("v1beta2", {"controlPlane": plane("templateRef"), "workers": {"machinePools": [workers("templateRef")]}}),
]

test_each_template_of_a_class if {
	every one in classes {
		base := object.union_n([fixture.v1beta2, one, {"plane": plane_template}])
		count(found(base, "class", {})) == 0
		every name in ["plane", "control_plane_vm", "worker_vm", "worker_bootstrap"] {
			fixture.only(found(base, "class", {name: null}), [base[name].kind])
		}
	}
}

test_a_class_may_come_before_its_templates if {
	review := fixture.review("class", classes[1])
	count(rule.findings) == 1 with input as review
	count(rule.findings) == 0 with input as object.union(review, {"request": {"operation": "CREATE"}})
}

test_a_template_that_is_not_watched if {
	talos := object.union(plane_template, {"kind": "TalosControlPlaneTemplate"})
	count(found(fixture.v1beta2, "class", class_of("v1beta2", {"controlPlane": names("templateRef", talos)}))) == 0
}
