# METADATA
# title: Cluster API cannot build the cluster from its ClusterClass
# description: >-
#   The condition TopologyReconciled reports a failure, so no object is created or changed. A class or template that
#   is not there yet, or a conflict between writers, gets five minutes.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/topology/cluster/conditions.go
# custom:
#   stage: control
#   order: 30
#   explains: [object-missing]
#   rules: [topology-invalid, dangling-ref]
#   symptoms:
#   - TopologyReconcileFailed
#   - ClusterClassNotReconciled
#   - failed to retrieve ClusterClass
#   fix: >-
#     mend what the message names: the ClusterClass, one of its templates, or the Cluster's variables
package causes["topology-failed"]

import data.diagnosis

findings contains {
	"signal": condition,
	"message": "Cluster API cannot apply the Cluster's topology, so nothing is created or changed.",
	"wait": diagnosis.wait("its ClusterClass", condition.age, limit(condition)),
} if {
	not diagnosis.cluster.deleting
	condition := diagnosis.cluster.conditions.TopologyReconciled
	condition.status != "True"
	condition.reason in {"ReconcileFailed", "TopologyReconcileFailed", "ClusterClassNotReconciled"}
}

limit(condition) := diagnosis.limits.touch if {
	regex.match(`not found|NotReconciled|not successfully reconciled|has been modified`, concat(" ", [condition.reason, condition.message]))
} else := 0
