# METADATA
# title: An etcd member or a control plane Pod is unhealthy
# description: >-
#   A control plane Machine has reported its etcd member or one of its static Pods as unhealthy for ten minutes.
#   Upgrades and scaling wait for it. The status Unknown only follows from something else.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/controlplane/kubeadm/internal/workload_cluster_conditions.go
# custom:
#   stage: control-plane
#   order: 370
#   rules: [removed-k8s-flag]
#   symptoms:
#   - EtcdMemberHealthy
#   - Etcd reports alarms
#   - waiting for etcd cluster to become healthy
#   - waiting for control plane components to become healthy
#   fix: >-
#     read the Pod's log in kube-system and mend what it names, or delete the Machine if the other members keep a
#     quorum
package causes["control-plane-unhealthy"]

import data.diagnosis

findings contains {
	"signal": condition,
	"message": sprintf("The control plane Machine fails its check %s, and upgrades and scaling wait for it.", [type]),
	"wait": diagnosis.wait("its control plane components", condition.age, diagnosis.limits.health),
} if {
	some m in diagnosis.machines
	diagnosis.joined(m)
	some type, condition in m.machine.conditions
	regex.match(`^EtcdMemberHealthy$|PodHealthy$`, type)
	condition.status == "False"
}
