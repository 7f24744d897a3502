# METADATA
# title: Cluster API will refuse the object
# description: >-
#   The defaulting and validating webhooks of Cluster API v1.13.3 run inside capz-guard, for creations and updates,
#   and this rule reports what they refuse. It runs on files, and on what a ClusterClass renders, which Cluster API
#   refuses only after it has accepted the Cluster. What rests on a feature gate, on an unknown value or on the state
#   of a running cluster is left out.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/tree/v1.13.3/internal/webhooks
# - https://github.com/kubernetes-sigs/cluster-api/tree/v1.13.3/bootstrap/kubeadm/internal/webhooks
# - https://github.com/kubernetes-sigs/cluster-api/tree/v1.13.3/controlplane/kubeadm/internal/webhooks
# custom:
#   kinds:
#   - Cluster
#   - ClusterClass
#   - ClusterResourceSet
#   - Machine
#   - MachineSet
#   - MachineDeployment
#   - MachinePool
#   - MachineHealthCheck
#   - KubeadmConfig
#   - KubeadmConfigTemplate
#   - KubeadmControlPlane
#   - KubeadmControlPlaneTemplate
#   basis: certain
#   symptoms:
#   - cannot be an even number when etcd is stacked
#   - must be a valid semantic version
#   - must be set to the same value
#   - cannot be modified
#   fix: correct the field that the message names
package rules.upstream["upstream-cluster-api"]

findings contains object.union({"path": refusal.path}, described(refusal)) if {
	some refusal in input.upstream.refusals
	refusal.by == "webhook"
	not left_to_topology_invalid(refusal)
}

kind := input.object.kind

left_to_topology_invalid(refusal) if {
	"variables" in refusal.path
	input.topology.faults[0]
}

described(refusal) := {
	"message": $"{refusal.field} changes, which Cluster API does not allow once the {kind} exists.",
	"fix": change_advice,
} if {
	refusal.type == "Immutable"
} else := {
	"message": $"Cluster API will refuse {subject(refusal)}: {reason(refusal)}.",
	"fix": advice(refusal),
}

change_advice := $"make a new {kind} under another name, and point its owner at it" if {
	endswith(kind, "Template")
} else := $"keep the earlier value, or make a new {kind}"

subject(refusal) := $"the {kind}" if {
	refusal.field == ""
} else := refusal.field

reason(refusal) := lower(refusal.type) if {
	refusal.reason == ""
} else := trim_right(refusal.reason, ". ")

advice(refusal) := fitting[0] if {
	fitting := [entry[1] | some entry in advice_by_reason; regex.match(entry[0], refusal.reason)]
} else := object.get(advice_by_type, refusal.type, "give it a value that meets that condition")

advice_by_type := {
	"Required value": "set it",
	"Forbidden": "remove it, or change it to meet that condition",
	"Duplicate value": "remove or rename one of the two",
}

advice_by_reason := [
	[`even number|less than or equal to 0`, "use 1, 3 or 5 replicas"],
	[`semantic version`, "write the version in full, as in v1.34.3"],
	[`set to the same value`, "give the name of the Cluster in both places"],
	[`must match spec.selector`, "give the template each label that the selector asks for"],
	[`selector must not be empty`, "add a label to the selector's matchLabels"],
	[`label value|valid label`, "use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"],
	[`invalid CIDR`, "write the range as an address and a length, as in 192.168.0.0/16"],
	[`int or a percentage`, "write a whole number without quotes, or a percentage such as 20%"],
	[`cannot both be 0`, "set maxSurge or maxUnavailable to 1 or more"],
	[`scale-in|must be 1 or 0`, "set maxSurge to 1"],
	[`cannot be decreased`, "keep the earlier version, or go to a later one"],
	[`cannot be increased|cannot update Kubernetes version`, "upgrade by one minor version at a time"],
	[`cannot be removed|cannot be deleted`, "put it back; it can go only once nothing uses it"],
	[`on an existing Cluster`, "make a new Cluster from the class"],
	[`autoscaler annotations`, "remove replicas, and leave the count to the autoscaler"],
	[`\.random }} is missing`, "put {{ .random }} into the template"],
	[`dataSecretName or`, "point bootstrap.configRef at a bootstrap configuration; for AKS, set dataSecretName to \"\""],
	[`(?i)only one of|cannot have both`, "keep one of the two"],
	[`of a CRD`, "copy the apiVersion and the kind from the object that is meant"],
	[`variable with name .* cannot be found`, "declare it under spec.variables, or use one that is there"],
	[`selector is enabled but`, "give it the apiVersion and kind of the template that the class names there"],
	[`cannot be negative`, "use 0 or more"],
	[`unique`, "remove or rename one of the two"],
]
