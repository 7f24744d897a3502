# METADATA
# title: A Node cannot be drained
# description: >-
#   A Machine has been deleting for 15 minutes, and still waits for a Pod to be evicted or a volume to detach. Most
#   often a PodDisruptionBudget allows no disruption. AKS reports the same as a failed upgrade.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/machine/drain/drain.go
# custom:
#   stage: deletion
#   order: 390
#   symptoms:
#   - Drain not completed yet
#   - "cannot evict pod as it would violate the pod's disruption budget"
#   - WaitingForVolumeDetach
#   - Drain node … failed
#   fix: >-
#     make room for the Pod elsewhere, relax its disruption budget, or set a drain timeout on the Machine
package causes["drain-blocked"]

import data.diagnosis

findings contains {
	"signal": condition,
	"message": message(condition),
	"wait": diagnosis.wait("its Node to drain", o.deleting, diagnosis.limits.drain),
} if {
	some o in diagnosis.of_kind({"Machine", "AzureMachinePoolMachine"})
	condition := diagnosis.draining(o)
}

findings contains {"signal": signal, "message": "AKS cannot drain a Node, so the upgrade has failed."} if {
	some signal in diagnosis.told_by({"PodDrainFailure"}, `Drain (of )?(node|\S+ did not)`)
}

message(condition) := "The Machine's volumes do not detach, so it is not deleted." if {
	condition.reason == "WaitingForVolumeDetach"
} else := sprintf("The Machine is not deleted, because %s cannot be evicted%s.", [pod, under]) if {
	pod := diagnosis.extract(`\b(Pods? [\w.-]+/[\w.-]*\w)`, condition.message, "a Pod")
	under := concat("", [concat(" ", [" under the", match[1]]) |
		some match in regex.find_all_string_submatch_n(`(disruption budget [\w.-]+) needs`, condition.message, 1)
	])
}
