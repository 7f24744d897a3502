# METADATA
# title: A MachineDeployment's selector matches another's machines
# description: >-
#   Cluster API gives a MachineDeployment a selector of its own only when it has none. One that also matches another
#   group's labels adopts that group's MachineSets whenever they are without an owner, as after a restore. The rule
#   compares matchLabels with the first hundred other MachineDeployments of the cluster, and takes a label that the
#   group's name ends in to be its own.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/issues/6283
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/machinedeployment/machinedeployment_controller.go
# custom:
#   kinds: [MachineDeployment]
#   basis: likely
#   symptoms:
#   - Adopted MachineSet into MachineDeployment
#   fix: "add a label with the group's name to spec.selector.matchLabels and spec.template.metadata.labels, or leave both empty"
package rules.references["selector-overlap"]

import data.lib.known

findings contains {
	"path": ["spec", "selector"],
	"key": "overlap",
	"message": sprintf("the selector also matches the machines of MachineDeployment %s, which this one can adopt.", [other]),
} if {
	count(selector) > 0
	not names_itself
	not input.object.spec.selector.matchExpressions
	other := min(others)
}

selector := input.object.spec.selector.matchLabels if is_object(input.object.spec.selector.matchLabels)

own_labels := object.remove(selector, ["cluster.x-k8s.io/cluster-name"])

names_itself if {
	some value in own_labels
	not known.literal(value)
} else if {
	some value in own_labels
	value != ""
	endswith(input.object.metadata.name, value)
}

others contains group.metadata.name if {
	some group in array.slice(input.cluster.MachineDeployment, 0, 100)
	every key, value in own_labels {
		group.spec.template.metadata.labels[key] == value
	}
}
