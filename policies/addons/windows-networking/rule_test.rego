package rules.addons["windows-networking_test"]

import data.fixture
import data.rules.addons["windows-networking"] as rule

fault := {
	"cni": {"spec": {"chartName": "tigera-operator"}},
	"worker_vm": fixture.template({"osDisk": {"osType": "Windows"}}),
}

found(changes) := count(result) if result := rule.findings with input as fixture.review("worker_vm", object.union(fault, changes))

values(text) := {"cni": {"spec": {"valuesTemplate": text}}}

hns := values(`installation: {calicoNetwork: {windowsDataplane: HNS}, serviceCIDRs: [10.96.0.0/12]}
kubernetesServiceEndpoint: {host: "{{ .Cluster.spec.controlPlaneEndpoint.host }}"}`)

kube_proxy := "sigwindowstools/kube-proxy:v1.34.3-calico-hostprocess"

on_windows(images) := {
	"map": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "windows"}, "data": {"all.yaml": yaml.marshal({
		"kind": "DaemonSet",
		"spec": {"template": {"spec": {
			"nodeSelector": {"kubernetes.io/os": "windows"},
			"containers": [{"image": image} | some image in images],
		}}},
	})}},
	"set": {
		"apiVersion": "addons.cluster.x-k8s.io/v1beta2", "kind": "ClusterResourceSet", "metadata": {"name": "windows"},
		"spec": {"clusterSelector": {"matchLabels": {"cni": "cilium"}}, "resources": [{"kind": "ConfigMap", "name": "windows"}]},
	},
}

test_both_missing if {
	found({}) == 2
	found(values("installation: {registry: example.org}")) == 2
	count(rule.findings) == 2 with input as fixture.review_of(fixture.v1beta1, "worker_vm", fault)
}

test_one_missing if {
	found(hns) == 1
	found(on_windows([kube_proxy])) == 1
}

test_both_there if {
	found(object.union(hns, on_windows([kube_proxy]))) == 0
	found(on_windows([kube_proxy, "sigwindowstools/calico-node:v3.26.1-hostprocess"])) == 0
	found({"worker_bootstrap": fixture.template({"preKubeadmCommands": ["Install-Calico.ps1", "nssm start kube-proxy"]})}) == 0
}

test_look_alikes if {
	found({"worker_vm": fixture.template({"osDisk": {"osType": "Linux"}})}) == 0
	found({"cni": {"spec": {"chartName": "antrea"}}}) == 0
	found({"cluster": {"metadata": {"annotations": {"capz-guard.dev/cni": "manual"}}}}) == 0
}

test_unknown if {
	found({"ccm": {"spec": {"chartName": "our-platform-bundle"}}}) == 0
	found(object.union(values("{{ toYaml .Cluster.metadata.annotations }}"), on_windows([kube_proxy]))) == 0
}

test_what_the_operator_needs_too if {
	found(object.union(values("installation: {calicoNetwork: {windowsDataplane: HNS}}"), on_windows([kube_proxy]))) == 2
	azure_cni := values("installation: {calicoNetwork: {windowsDataplane: HNS}, cni: {type: AzureVNET}}")
	found(object.union(azure_cni, on_windows([kube_proxy]))) == 1
}
