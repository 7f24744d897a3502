# METADATA
# title: Object does not match its CRD schema
# description: >-
#   The API server refuses an object with an unknown field, a value of the wrong type or outside its limits,
#   or without a required field; a few of those, such as `location`, upstream stores empty, and they fail later.
#   A client that skips strict validation loses an unknown field without a word.
#   Only `check` runs this rule, on the schemas of CAPZ v1.26.0 and Cluster API v1.13.3, and also on what a class's
#   patches write. A required field is not missing where upstream's webhooks or a patch supply it.
#   An unknown field that is close to no known one only warns, since it may be newer than these schemas. With your own
#   CRDs, from `--crds` or `--live`, it is denied.
#   CEL rules are left to upstream-crd-rule.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/tree/v1.26.0/config/crd/bases
# - https://github.com/kubernetes-sigs/cluster-api/tree/v1.13.3/config/crd/bases
# custom:
#   kinds: ["*"]
#   basis: certain
#   needs: schemaErrors
#   asWritten: true
#   symptoms:
#   - "strict decoding error: unknown field"
#   - field not declared in schema
#   - "Unsupported value"
#   - must be of type
#   fix: correct the field that the message names
package rules.schema["schema-invalid"]

findings contains {"path": problem.path, "message": $"{problem.message}.", "fix": problem.suggestion} if {
	some problem in input.schemaErrors
	problem.type != "unserved"
	not problem.maybeNewer
	not left_to_a_patch(problem)
}

findings contains {
	"path": problem.path,
	"basis": "likely",
	"message": $"{problem.message} that capz-guard knows. It may be newer; if not, the API server refuses it.",
	"fix": $"to be sure, give your CRDs with --crds or --live. If it is not theirs either: {problem.suggestion}",
} if {
	some problem in input.schemaErrors
	problem.maybeNewer
}

# Upstream stores such a template, and it does no harm until machines are made from it.
left_to_a_patch(problem) if {
	problem.type == "blank"
	count(input.groups) == 0
}
