# METADATA
# title: A reference names an object that does not exist
# description: >-
#   Cluster API reports that the infrastructure, control plane, bootstrap config or template that an object names is
#   not there, five minutes or more after the object was created. An object that is merely absent from a dump does
#   not count.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/cluster/cluster_controller_status.go
# custom:
#   stage: control
#   order: 20
#   rules: [dangling-ref, ref-wrong-kind]
#   symptoms:
#   - ObjectDoesNotExist
#   - AzureCluster does not exist
#   - AzureMachineTemplate does not exist
#   fix: >-
#     create the object, or mend the reference to it
package causes["object-missing"]

import data.diagnosis

findings contains finding(o, condition, condition.message) if {
	some o in diagnosis.of_kind({"Cluster", "Machine"})
	not diagnosis.leaving(o)
	some condition in o.conditions
	condition.reason in {"ObjectDoesNotExist", "ObjectDeleted"}
	condition.status != "True"
	not startswith(condition.type, "Node")
	not contains(condition.message, "topology to be reconciled")
}

findings contains finding(o, o.conditions.ScalingUp, what) if {
	some o in diagnosis.of_kind({"KubeadmControlPlane", "MachineDeployment", "MachineSet"})
	not diagnosis.leaving(o)
	not retired(o)
	what := regex.find_n(`\w+( and \w+)* do(es)? not exist`, o.conditions.ScalingUp.message, 1)[0]
}

findings contains finding(o, signal, "an object that it refers to is missing") if {
	some signal in diagnosis.errors
	signal.reason in {"SecretNotFound", "ConfigMapNotFound", "ReferenceNotFound"}
	not contains(signal.message, "credential secret")
	o := diagnosis.about(signal)
}

# A rollout may outlive the template of the set that it replaces.
retired(o) if {
	o.kind == "MachineSet"
	o.conditions.ScalingUp.status != "True"
}

finding(o, signal, what) := {
	"signal": signal,
	"message": sprintf("%s names something that is not there: %s.", [diagnosis.name(o), what]),
	"wait": diagnosis.wait("an object that it names", o.age, diagnosis.limits.touch),
}
