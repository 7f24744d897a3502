# METADATA
# title: A lifecycle hook holds back the cluster's creation or upgrade
# description: >-
#   A runtime extension has asked Cluster API to wait for 30 minutes, or the Cluster has an annotation that begins with
#   before-upgrade.hook.cluster.cluster.x-k8s.io. A cluster that is up keeps running at its old version meanwhile.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/topology/cluster/conditions.go
# custom:
#   stage: control
#   order: 410
#   symptoms:
#   - Following hooks are blocking upgrade
#   - Following hooks are blocking Cluster topology creation
#   - LifecycleHookBlocking
#   fix: >-
#     have the controller or runtime extension that owns the hook finish; `kubectl get extensionconfigs` lists the
#     extensions
package causes["hook-blocking"]

import data.diagnosis

findings contains object.union(advice(condition), {
	"signal": condition,
	"message": sprintf("The hook %s keeps Cluster API from applying the Cluster's topology.", [hook]),
	"wait": diagnosis.wait(concat(" ", ["the hook", hook]), blocked_for(hook, condition), diagnosis.limits.progress),
}) if {
	not diagnosis.cluster.deleting
	condition := diagnosis.cluster.conditions.TopologyReconciled
	condition.status == "False"
	[_, newer, older] := regex.find_all_string_submatch_n(`hooks are blocking [^:]+: (\w+)|hook "(\w+)" is blocking`, condition.message, 1)[0]
	hook := concat("", [newer, older])
}

# The newer condition dates from the start of the upgrade, and only the older one from its latest step.
blocked_for(hook, condition) := condition.age if {
	hook in {"BeforeClusterCreate", "BeforeClusterUpgrade"}
} else := min([version.age | some version in diagnosis.versions(condition)])

advice(condition) := {"fix": fix} if {
	annotations := regex.find_n(`before-upgrade\.hook\.cluster\.cluster\.x-k8s\.io[\w./-]*`, condition.message, -1)
	count(annotations) > 0
	fix := sprintf(
		"once what the annotation stands for is done: kubectl annotate cluster %s -n %s %s-",
		[diagnosis.cluster.name, diagnosis.cluster.namespace, concat("- ", annotations)],
	)
} else := {}
