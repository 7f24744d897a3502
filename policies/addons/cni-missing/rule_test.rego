package rules.addons["cni-missing_test"]

import data.fixture
import data.rules.addons["cni-missing"] as rule

unlabelled := {"cni": null, "cluster": {"metadata": {"labels": {"cni": null}}}}

found(changes) := count(result) if {
	result := rule.findings with input as fixture.review("cluster", object.union(unlabelled, changes))
}

chart(name) := {"extra": {
	"apiVersion": "addons.cluster.x-k8s.io/v1alpha1",
	"kind": "HelmChartProxy",
	"metadata": {"name": "extra"},
	"spec": {"chartName": name, "clusterSelector": {}},
}}

resource_set(selector, manifest) := {
	"set": {
		"apiVersion": "addons.cluster.x-k8s.io/v1beta2",
		"kind": "ClusterResourceSet",
		"metadata": {"name": "set"},
		"spec": {"clusterSelector": selector, "resources": [{"kind": "ConfigMap", "name": "manifests"}]},
	},
	"manifests": {
		"apiVersion": "v1",
		"kind": "ConfigMap",
		"metadata": {"name": "manifests"},
		"data": {"all.yaml": yaml.marshal(manifest)},
	},
}

selecting := {"matchLabels": {"cloud-provider": "azure"}}

daemon(os, image) := {"kind": "DaemonSet", "spec": {"template": {"spec": {
	"nodeSelector": {"kubernetes.io/os": os},
	"containers": [{"image": image}],
}}}}

labelled(labels) := {"cluster": {"metadata": {"labels": labels}}}

test_no_cni if {
	found({}) == 1
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "cluster", unlabelled)
}

test_fills_labels if {
	review := object.union(fixture.review("cluster", unlabelled), {"params": {"addLabels": {"cni": "calico"}}})
	some finding in rule.findings with input as review
	finding.fill == [{"path": ["metadata", "labels", "cni"], "value": "calico"}]
}

test_declared if {
	found({"cluster": {"metadata": {"annotations": {"capz-guard.dev/cni": ""}}}}) == 0
	found(labelled({"network": "shop-calico"})) == 0
	found(labelled({"example.com/cni": "yes"})) == 0
}

test_labels_that_declare_nothing if {
	found(labelled({"cni-windows": "calico"})) == 1
	found(labelled({"team": "picnic"})) == 1
}

test_charts if {
	found(chart("tigera-operator")) == 0
	found(chart("our-platform-bundle")) == 0
	found(chart("metrics-server")) == 1
}

test_resource_sets if {
	found(resource_set(selecting, daemon("linux", "docker.io/calico/node:v3.29.4"))) == 0
	found(resource_set({}, daemon("linux", "docker.io/calico/node:v3.29.4"))) == 1
	found(resource_set(selecting, daemon("windows", "sigwindowstools/kube-proxy:v1.34.3-calico-hostprocess"))) == 1
	found(resource_set(selecting, {"apiVersion": "crd.projectcalico.org/v1", "kind": "FelixConfiguration"})) == 1
}

test_resource_sets_that_could_install_anything if {
	found(object.union(resource_set(selecting, {}), {"manifests": null})) == 0
	found(resource_set(selecting, {"kind": "HelmRelease"})) == 0
	found(resource_set(selecting, daemon("linux", "ghcr.io/fluxcd/helm-controller:v1"))) == 0
}

test_control_plane_commands if {
	commands := {"postKubeadmCommands": ["kubectl --kubeconfig admin.conf apply -f kube-flannel.yml"]}
	found({"control_plane": {"spec": {"kubeadmConfigSpec": commands}}}) == 0
	found({"control_plane": {"spec": {"kubeadmConfigSpec": {"files": [{"content": "pull calico/node"}]}}}}) == 1
}

test_azure_cni if {
	found({"worker_vm": fixture.template({"networkInterfaces": [{"privateIPConfigs": 30}]})}) == 0
	found({"worker_vm": fixture.template({"networkInterfaces": [{"privateIPConfigs": 1}]})}) == 1
}

other_control_plane(kind, spec) := {
	"cluster": {"spec": {"controlPlaneRef": {"kind": kind}}},
	"control_plane": {"kind": kind, "spec": spec},
}

test_bundled_cni if {
	found({"cluster": {"spec": {"controlPlaneRef": {"kind": "TalosControlPlane"}}}}) == 0
	found(other_control_plane("RKE2ControlPlane", {})) == 0
	found(other_control_plane("RKE2ControlPlane", {"serverConfig": {"cni": "none"}})) == 1
	files := [{"content": "flannel-backend: none"}]
	found(other_control_plane("KThreesControlPlane", {"kthreesConfigSpec": {"files": files}})) == 1
}

test_aks_and_other_providers if {
	every kind in ["AzureManagedCluster", "AWSCluster"] {
		found({"cluster": {"spec": {"infrastructureRef": {"kind": kind}}}}) == 0
	}
}

test_a_cluster_that_is_built_elsewhere if {
	external := {"azure_cluster": {"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "installer"}}}}
	workers_only := {"control_plane": null, "cluster": {"spec": {"controlPlaneRef": null}}}
	found(object.union(external, workers_only)) == 0
	found(external) == 1
	found(workers_only) == 1
	found(object.union(workers_only, {"azure_cluster": null})) == 0
	found(object.union(workers_only, {"azure_cluster": {"spec": {"controlPlaneEnabled": false}}})) == 0
	found({"azure_cluster": null}) == 1
}

running(image, pod) := resource_set(selecting, object.union(daemon("linux", image), {"spec": {"template": {"spec": pod}}}))

test_an_unfamiliar_workload_that_reaches_the_host if {
	found(running("example.org/net/agent:2", {"hostNetwork": true})) == 0
	found(running("example.org/net/agent:2", {"volumes": [{"hostPath": {"path": "/opt/cni/bin"}}]})) == 0
}

test_workloads_that_are_no_cni if {
	found(running("example.org/shop/web:2", {"hostNetwork": false, "volumes": [{"hostPath": {"path": "/var/log"}}]})) == 1
	found(running("quay.io/prometheus/node-exporter:v1.9.1", {"hostNetwork": true})) == 1
	found(running("mcr.microsoft.com/oss/kubernetes/azure-cloud-controller-manager:v1.34.3", {"hostNetwork": true})) == 1
}

booting(commands, files) := found({"control_plane": {"spec": {"kubeadmConfigSpec": {"postKubeadmCommands": commands, "files": files}}}})

from_secret(path) := {"path": path, "contentFrom": {"secret": {"name": "boot", "key": "file"}}}

test_commands_that_run_what_is_not_read if {
	every command in [
		"kubectl apply -f https://example.org/base.yaml",
		"kubectl --kubeconfig admin.conf \\\n  apply --server-side -k /srv/base",
		"helm upgrade --install base oci://example.org/base",
		"flux bootstrap git --url ssh://example.org/fleet",
		"curl -fsSL https://example.org/setup | sudo -E bash -",
		`sh -c "$(curl -fsSL https://example.org/setup)"`,
		"bash /etc/image/finish.sh",
		"/opt/platform/finish --all",
	] {
		booting([command], []) == 0
	}
}

test_files_that_are_not_read if {
	booting(["bash /etc/finish"], [from_secret("/etc/finish")]) == 0
	booting(["bash /etc/finish"], [{"path": "/etc/finish", "encoding": "base64", "content": "dHJ1ZQ=="}]) == 0
	booting(["kubectl apply -f /etc/base.yaml"], [from_secret("/etc/base.yaml")]) == 0
	booting([], [from_secret("/etc/kubernetes/manifests/agent.yaml")]) == 0
}

test_files_that_are_read_and_install if {
	booting(["/opt/finish.sh"], [{"path": "/opt/finish.sh", "content": "kubectl apply -f https://example.org/base.yaml"}]) == 0
	booting(["kubectl apply -f /etc/base.yaml"], [{"path": "/etc/base.yaml", "content": "spec: {hostNetwork: true}"}]) == 0
	booting([], [{"path": "/etc/cni/net.d/10-bridge.conflist", "content": "{}"}]) == 0
}

test_commands_and_files_that_install_nothing if {
	booting(["/opt/finish.sh"], [{"path": "/opt/finish.sh", "content": "sysctl --system | sha256sum"}]) == 1
	booting(["kubectl apply -f /etc/base.yaml"], [{"path": "/etc/base.yaml", "content": "kind: StorageClass"}]) == 1
	booting(["kubectl create namespace shop", "curl -O https://get.helm.sh/helm.tgz"], []) == 1
	booting(["chmod 600 /etc/kubernetes/azure.json"], [from_secret("/etc/kubernetes/azure.json"), from_secret("/etc/audit.yaml")]) == 1
}

test_unknown_commands if {
	every spec in ["${SPEC}", {"files": "${FILES}"}] {
		review := fixture.review_template("cluster", object.union(unlabelled, {"control_plane": {"spec": {"kubeadmConfigSpec": spec}}}))
		count(rule.findings) == 0 with input as review
	}
}

bare_rke2(spec) := found(other_control_plane("RKE2ControlPlane", object.union({"serverConfig": {"cni": "none"}}, spec)))

test_manifests_of_rke2_and_k3s if {
	bare_rke2({"files": [{"path": "/var/lib/rancher/rke2/server/manifests/net.yaml", "content": "kind: HelmChart"}]}) == 0
	bare_rke2({"files": [{"path": "/var/lib/rancher/rke2/server/manifests/ns.yaml", "content": "kind: Namespace"}]}) == 1
	bare_rke2({"manifestsConfigMapReference": {"name": "base"}}) == 0
	bare_rke2({"postRKE2Commands": ["kubectl apply -f https://example.org/base.yaml"]}) == 0
	files := [{"content": "flannel-backend: none"}, from_secret("/var/lib/rancher/k3s/server/manifests/net.yaml")]
	found(other_control_plane("KThreesControlPlane", {"kthreesConfigSpec": {"files": files}})) == 0
}

test_a_lone_control_plane_machine if {
	machine := {
		"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine",
		"metadata": {"name": "first", "labels": {"cluster.x-k8s.io/control-plane": ""}},
		"spec": fixture.v1beta2.pool.spec.template.spec,
	}
	commands := {"pool_bootstrap": {"spec": {"postKubeadmCommands": ["kubectl apply -f https://example.org/base.yaml"]}}}
	found(commands) == 1
	found(object.union(commands, {"machine": machine})) == 0
}

test_kamaji_bundles_none if {
	hosted := {"cluster": {"spec": {"controlPlaneRef": {"kind": "KamajiControlPlane"}}}}
	fixture.only(rule.findings, ["likely"]) with input as fixture.review("cluster", object.union(unlabelled, hosted))
	count(rule.findings) == 0 with input as fixture.review("cluster", hosted)
}

test_other_ways_to_install_one if {
	booting(["cilium-cli install --wait"], []) == 0
	booting(["install -m 644 /srv/bridge.conflist /etc/cni/net.d"], []) == 0
	bare_rke2({"files": [{"path": "/etc/rancher/rke2/config.yaml.d/net.yaml", "content": "cni:\n- calico"}]}) == 0
	bare_rke2({"files": [{"path": "/etc/rancher/rke2/config.yaml.d/net.yaml", "content": "cni: none"}]}) == 1
}

bases(changes) := {finding.basis | some finding in result} if {
	result := rule.findings with input as fixture.review("cluster", object.union(unlabelled, changes))
}

test_any_other_mention_of_a_cni_only_warns if {
	every command, basis in {
		"systemctl enable --now kube-router": "likely",
		"mkdir -p /etc/cni/net.d": "likely",
		"modprobe vxlan # for Calico": "certain",
		"swapoff -a": "certain",
	} {
		bases({"control_plane": {"spec": {"kubeadmConfigSpec": {"preKubeadmCommands": [command]}}}}) == {basis}
	}
}

test_switching_flannel_off_is_no_such_mention if {
	bases(other_control_plane("KThreesControlPlane", {"kthreesConfigSpec": {"files": [{"content": "flannel-backend: none"}]}})) == {"certain"}
}
