# METADATA
# title: Object breaks a CEL rule of its CRD
# description: >-
#   The API server evaluates the `x-kubernetes-validations` of a CRD, and refuses an object that fails one. This rule
#   runs the same evaluator on files, and on what a ClusterClass renders, with the CRDs of CAPZ v1.26.0 and Cluster API
#   v1.13.3, or with your own from `--crds` or `--live`. Rules that compare with `oldSelf` run on updates.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/tree/v1.13.3/bootstrap/kubeadm/config/crd/bases
# custom:
#   kinds: ["*"]
#   basis: certain
#   symptoms: [name must be unique, failed rule]
#   fix: change the field to meet the condition in the message
package rules.upstream["upstream-crd-rule"]

findings contains object.union({"path": refusal.path}, described(refusal)) if {
	some refusal in input.upstream.refusals
	refusal.by == "crd"
}

described(refusal) := {
	"message": $"{refusal.field} changes, which its CRD does not allow.",
	"fix": "keep the earlier value, or make a new object",
} if {
	refusal.type == "Immutable"
} else := {
	"message": $"the API server will refuse {refusal.field}: {trim_right(refusal.reason, `.`)}.",
	"fix": advice(refusal),
}

advice(refusal) := "keep one entry for each name" if {
	contains(refusal.reason, "must be unique")
} else := "change it to meet that condition"
