# METADATA
# title: The identity lacks a role
# description: >-
#   Azure accepts the credential, and refuses an action at a scope. A linked scope is another resource that the
#   request names, such as a subnet, an image or a managed identity.
# related_resources:
# - https://github.com/Azure/azure-cli/issues/32165
# custom:
#   order: 110
#   symptoms:
#   - AuthorizationFailed
#   - LinkedAuthorizationFailed
#   - does not have authorization to perform action
#   fix: >-
#     grant a role with `az role assignment create`; it takes some minutes to count
package causes["authorization-failed"]

import data.diagnosis

codes := {"AuthorizationFailed", "LinkedAuthorizationFailed"}

sentences := `does not have (authorization|permission) to perform`

findings contains {"signal": signal, "message": message, "fix": fix} if {
	some signal in diagnosis.told_by(codes, sentences)
	client := diagnosis.extract(`[Tt]he client '([^']+)'`, signal.message, "<client>")

	# For a linked scope, the message first names what is allowed.
	action := diagnosis.extract(`(?s).*perform action(?:\(s\))? '([^']+)'`, signal.message, "an action that it needs")
	scope := diagnosis.extract(`(?s).*scope(?:\(s\))? '([^']+)'`, signal.message, "<scope>")
	message := sprintf("The identity may not perform %s.", [action])
	fix := sprintf(
		"az role assignment create --assignee %s --role <role> --scope %s; a new role takes minutes to count",
		[client, scope],
	)
}
