# METADATA
# title: The first VM runs, and its API server does not answer
# description: >-
#   Fifteen minutes after the first control plane VM started, Cluster API has still not reached the API server.
#   Either kubeadm init failed, or the endpoint cannot be reached from the management cluster. Without the bootstrap
#   extension nothing says which.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/pull/6316
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/1495
# custom:
#   stage: control-plane
#   order: 300
#   rules:
#   - apiserver-lockout
#   - apiserver-port-mismatch
#   - private-lb-hairpin
#   - private-no-egress
#   - removed-k8s-flag
#   - image-k8s-version
#   - bootstrap-format-image
#   symptoms:
#   - WaitingForKubeadmInit
#   - Control plane not yet initialized
#   - Waiting for Cluster control plane to be initialized
#   - WaitingForControlPlaneAvailable
#   - WaitingForBootstrapData
#   - ControlPlaneIsStable preflight check failed
#   - cluster is not reachable
#   fix: >-
#     pass the VM's boot log to --logs, and try the endpoint from the management cluster
package causes["control-plane-not-initialized"]

import data.diagnosis

findings contains {
	"object": holder.id,
	"message": "The first VM runs, and its API server does not answer. Either kubeadm init failed, or the endpoint cannot be reached.",
	"evidence": array.concat([sprintf("%s has a running VM and no Node", [diagnosis.name(o)])], diagnosis.boot_summary(m)),
	"fix": sprintf(
		"pass `az vm boot-diagnostics get-boot-log` of the VM to --logs, and try `curl -k https://%v:%v/readyz` from the management cluster",
		[object.get(endpoint, "host", "<endpoint>"), object.get(endpoint, "port", 6443)],
	),
	"wait": diagnosis.wait("kubeadm init", diagnosis.running_for(m), diagnosis.limits.join),
} if {
	not diagnosis.initialized
	some m in diagnosis.machines
	o := diagnosis.subject(m)
	diagnosis.in_control_plane(o)
	not diagnosis.leaving(o)
	endpoint := object.get(diagnosis.cluster.spec, "controlPlaneEndpoint", {})
}

holder := diagnosis.control_plane if {
	diagnosis.control_plane.kind != ""
} else := diagnosis.cluster
