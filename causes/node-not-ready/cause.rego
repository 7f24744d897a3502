# METADATA
# title: A Node is not Ready
# description: >-
#   A Node has been not Ready, or gone, for ten minutes, for a reason other than its CNI. Most often its kubelet has
#   stopped reporting.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/machine/machine_controller_status.go
# custom:
#   order: 380
#   symptoms:
#   - Kubelet stopped posting node status
#   - NodeStatusUnknown
#   fix: >-
#     check the VM's power state with `az vm get-instance-view`, and its kubelet; or delete the Machine to replace
#     it
package causes["node-not-ready"]

import data.diagnosis

findings contains {
	"signal": condition,
	"message": message(condition),
	"wait": diagnosis.wait("its Node to be Ready", condition.age, diagnosis.limits.health),
} if {
	some m in diagnosis.machines
	condition := diagnosis.unready(m)
	not diagnosis.lacks_cni(condition)
	not put_down_to_cni(condition)
}

# Older conditions, and those of a pool, do not say why a Node is not Ready.
unexplained(condition) if {
	condition.reason == "NodeConditionsFailed"
	regex.match(`^$|Ready is False`, condition.message)
}

put_down_to_cni(condition) if {
	unexplained(condition)
	some_lack_cni
}

some_lack_cni if {
	some m in diagnosis.machines
	diagnosis.lacks_cni(diagnosis.unready(m))
}

message(condition) := "The Node is not Ready, and only the Node says why. In a new cluster, suspect the CNI." if {
	unexplained(condition)
} else := "The Node is not Ready."
