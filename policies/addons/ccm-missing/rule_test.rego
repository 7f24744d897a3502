package rules.addons["ccm-missing_test"]

import data.fixture
import data.rules.addons["ccm-missing"] as rule

found(changes) := count(result) if {
	result := rule.findings with input as fixture.review("cluster", object.union({"ccm": null}, changes))
}

test_installed if count(rule.findings) == 0 with input as fixture.review("cluster", {})

test_missing if {
	found({}) == 1
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "cluster", {"ccm": null})
}

test_annotated if found({"cluster": {"metadata": {"annotations": {"capz-guard.dev/ccm": "manual"}}}}) == 0

test_unknown_addon if found({"cni": {"spec": {"chartName": "our-platform-bundle"}}}) == 0

test_no_kubelet_needs_it if found({"control_plane": null, "worker_bootstrap": null, "pool_bootstrap": null}) == 0

test_installed_by_a_command if {
	commands := {"postKubeadmCommands": ["helm install --generate-name cloud-provider-azure"]}
	found({"control_plane": {"spec": {"kubeadmConfigSpec": commands}}}) == 0
}

test_a_manifest_that_is_not_read if {
	commands := {"postKubeadmCommands": ["kubectl apply -f https://example.org/base.yaml"]}
	found({"control_plane": {"spec": {"kubeadmConfigSpec": commands}}}) == 0
}

test_a_control_plane_that_is_not_read if {
	found({"cluster": {"spec": {"controlPlaneRef": {"kind": "K0smotronControlPlane"}}}}) == 0
}

test_a_cluster_that_is_built_elsewhere if {
	workers_only := {"control_plane": null, "cluster": {"spec": {"controlPlaneRef": null}}}
	found(workers_only) == 1
	found(object.union(workers_only, {"azure_cluster": {"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "installer"}}}})) == 0
}

run_by(kind, spec) := found({
	"cluster": {"spec": {"controlPlaneRef": {"kind": kind}}},
	"control_plane": {"kind": kind, "spec": spec},
	"deployment": null, "pool": null,
})

test_rke2_and_k3s if {
	run_by("RKE2ControlPlane", {"serverConfig": {"cloudProviderName": "external"}}) == 1
	run_by("RKE2ControlPlane", {}) == 0
	run_by("KThreesControlPlane", {}) == 1
	run_by("KThreesControlPlane", {"kthreesConfigSpec": {"serverConfig": {"disableCloudController": false}}}) == 0
}
