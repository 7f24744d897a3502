package rules.bootstrap["node-label-invalid_test"]

import data.fixture
import data.rules.bootstrap["node-label-invalid"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

registering(fields) := found("worker_bootstrap", {"worker_bootstrap": fixture.template(joining(fields))})

joining(fields) := {"joinConfiguration": {"nodeRegistration": fields}}

given(name, value) := registering({"kubeletExtraArgs": [{"name": name, "value": value}]})

test_reserved if {
	every label in ["node-role.kubernetes.io/worker=", "kubernetes.io/role=agent", "a.k8s.io/b=c"] {
		fixture.only(given("node-labels", concat(",", ["team=shop", label])), ["certain", "reserves", label])
	}
}

test_malformed if {
	fixture.only(given("register-with-taints", "gpu=true"), ["no valid taint"])
	fixture.only(registering({"taints": [{"key": "gpu", "effect": "noschedule"}]}), ["no effect"])
	every label in ["team:shop", "team=a b", "team=shop/web"] {
		fixture.only(given("node-labels", label), ["no valid label"])
	}
}

test_look_alikes if {
	count(given("register-with-taints", "node-role.kubernetes.io/infra:NoSchedule,gpu=true:NoExecute")) == 0
	count(registering({"taints": [{"key": "gpu", "effect": "NoSchedule"}]})) == 0
	every labels in [
		"node.kubernetes.io/role=worker, topology.kubernetes.io/zone=1", "cluster.x-k8s.io/pool=", "", "gpu",
		"a.kubelet.kubernetes.io/b=c", "zone={{ ds.meta_data.zone }}", "${LABELS}",
	] {
		count(given("node-labels", labels)) == 0
	}
}

agent := {"agentConfig": {"nodeLabels": ["node-role.kubernetes.io/worker=true"]}}

test_rke2 if {
	fixture.only(found("control_plane", {"control_plane": {"kind": "RKE2ControlPlane", "spec": agent}}), ["certain", "nodeLabels"])
	workers := {
		"deployment": fixture.template({"bootstrap": {"configRef": {"kind": "RKE2ConfigTemplate"}}}),
		"worker_bootstrap": object.union(fixture.template(agent), {"kind": "RKE2ConfigTemplate"}),
	}
	fixture.only(found("deployment", workers), ["related", "reserves"])
}

after(command, labels) := count(found("worker_bootstrap", {"worker_bootstrap": fixture.template(object.union(
	joining({"kubeletExtraArgs": [{"name": "node-labels", "value": labels}]}),
	{"preKubeadmCommands": [command]},
))}))

test_placeholders if {
	every mark in ["@@RACK@@", "__rack__", "%RACK%", "<rack>", "_RACK_"] {
		after($"sed -i s/{mark}/$RACK/ /run/kubeadm/*.yaml", $"rack={mark}") == 0
		after("/opt/image/prepare.sh", $"rack={mark}") == 0
		after("swapoff -a", $"rack={mark}") == 1
	}
}

test_a_placeholder_excuses_only_itself if {
	after("sed -i s/@@RACK@@/a/ /run/kubeadm/*.yaml", "rack=@@RACK@@,node-role.kubernetes.io/worker=") == 1
	after("sed -i s/@@RACK@@/a/ /run/kubeadm/*.yaml", "row=@@ROW@@") == 1
	after("/opt/image/prepare.sh", "team=a b") == 1
}

test_placeholders_of_rke2 if {
	spec := {"agentConfig": {"nodeLabels": ["rack=@@RACK@@"]}, "preRKE2Commands": ["sed -i s/@@RACK@@/a/ /etc/rancher/rke2/config.yaml"]}
	count(found("control_plane", {"control_plane": {"kind": "RKE2ControlPlane", "spec": spec}})) == 0
	count(found("deployment", {
		"deployment": fixture.template({"bootstrap": {"configRef": {"kind": "RKE2ConfigTemplate"}}}),
		"worker_bootstrap": object.union(fixture.template(spec), {"kind": "RKE2ConfigTemplate"}),
	})) == 0
}
