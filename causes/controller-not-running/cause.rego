# METADATA
# title: No controller has touched the object
# description: >-
#   Five minutes after its creation the object has no finalizer, no status and no Event. Its controller is down,
#   filters it out, or has its feature gate off. CAPZ also leaves no trace but an Event when it cannot read the
#   identity, so without Events the two look the same.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2169
# custom:
#   stage: control
#   order: 40
#   symptoms:
#   - ready status unknown
#   fix: >-
#     check the manager's Pod, its --watch-filter and --namespace flags, and its feature gates
package causes["controller-not-running"]

import data.diagnosis

findings contains finding(o, "CAPZ", doubt(o)) if {
	some o in diagnosis.of_kind({"AzureCluster", "AzureManagedControlPlane", "AzureASOManagedControlPlane"})
	o.owned
	untouched(o)
	count(o.history) == 0
	not o.annotations["cluster.x-k8s.io/managed-by"]
}

findings contains finding(diagnosis.cluster, "Cluster API", "") if {
	not diagnosis.cluster.absent
	untouched(diagnosis.cluster)
	count([o | some o in input.objects; not o.shared; not untouched(o)]) == 0
}

findings contains finding(o, "Azure Service Operator", "") if {
	some o in input.objects
	o.aso
	untouched(o)
	some id in o.parents
	not input.objects[id].aso
	not input.objects[id].status.ready
}

findings contains {
	"signal": signal,
	"message": "CAPZ has made an ASO object, and Azure Service Operator has not touched it.",
	"wait": diagnosis.wait("Azure Service Operator", signal.age, diagnosis.limits.touch),
} if {
	some signal in diagnosis.told_by(set(), `ready status unknown`)
}

untouched(o) if {
	count(o.finalizers) == 0
	count(o.conditions) == 0
	count([value | some value in o.status; value]) == 0
}

doubt(o) := " Or it cannot read the identity, which only its log would show (--logs)." if {
	o.kind == "AzureManagedControlPlane"
} else := " Or it cannot read the identity, which only an Event would show (see identity-not-found)." if {
	not input.seen.events
} else := ""

finding(o, controller, more) := {
	"object": o.id,
	"message": sprintf("%s has not touched %s.%s", [controller, diagnosis.name(o), more]),
	"evidence": [sprintf("%s has no finalizer and no status", [diagnosis.name(o)])],
	"wait": diagnosis.wait(controller, o.age, diagnosis.limits.touch),
}
