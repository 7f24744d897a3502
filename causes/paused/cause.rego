# METADATA
# title: The cluster, or a part of it, is paused
# description: >-
#   The Cluster has spec.paused, or one of its objects has the annotation cluster.x-k8s.io/paused. No controller
#   acts on a paused object, so its status is stale and a deletion does not proceed. A MachineDeployment's spec.paused
#   stops only its rollouts, so it is a note until one is due. A paused MachineHealthCheck is a note too.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/util/paused/paused.go
# custom:
#   stage: control
#   order: 10
#   symptoms:
#   - Cluster spec.paused is set to true
#   - "is marked as paused. Won't reconcile"
#   fix: >-
#     unpause it, unless a move or a restore is under way
package causes.paused

import data.diagnosis

annotation := "cluster.x-k8s.io/paused"

findings contains {"object": input.cluster, "message": message, "evidence": ["spec.paused is true"], "fix": fix} if {
	diagnosis.cluster.spec.paused == true
	message := "The Cluster is paused, so nothing of it is reconciled."
	fix := sprintf(
		`unless a move or a restore is under way: kubectl patch cluster %s -n %s --type merge -p '{"spec":{"paused":false}}'`,
		[diagnosis.cluster.name, diagnosis.cluster.namespace],
	)
}

findings contains {
	"object": o.id,
	"message": message,
	"evidence": [concat(" ", ["it has the annotation", annotation])],
	"fix": fix,
	"note": o.kind == "MachineHealthCheck",
} if {
	not diagnosis.cluster.spec.paused == true
	some o in annotated
	message := sprintf("%s is paused, so its controller leaves it alone.", [diagnosis.name(o)])
	fix := sprintf(
		"unless a move or a restore is under way: kubectl annotate %s %s -n %s %s-",
		[lower(o.kind), o.name, o.namespace, annotation],
	)
}

findings contains {
	"object": o.id,
	"message": sprintf("%s is paused, so no change to it is rolled out.", [diagnosis.name(o)]),
	"evidence": ["spec.paused is true"],
	"fix": sprintf(`kubectl patch machinedeployment %s -n %s --type merge -p '{"spec":{"paused":false}}'`, [o.name, o.namespace]),
	"note": count([true | rollout_due(o)]) == 0,
} if {
	not diagnosis.cluster.spec.paused == true
	some o in diagnosis.of_kind({"MachineDeployment"})
	o.spec.paused == true
	not diagnosis.leaving(o)
}

rollout_due(o) if o.conditions.RollingOut.status == "True"

rollout_due(o) if o.status.updatedReplicas < o.status.replicas

annotated := [diagnosis.cluster] if {
	diagnosis.cluster.annotations[annotation]
} else := [o | some o in input.objects; o.annotations[annotation]; not o.shared]
