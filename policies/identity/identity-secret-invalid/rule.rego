# METADATA
# title: Identity's Secret is missing or lacks its key
# description: >-
#   CAPZ reads a service principal's password from the key clientSecret. Without it no cluster that uses the identity is
#   created, and deleting one hangs too. A certificate is needed under two keys: CAPZ reads clientSecret, and hands
#   certificate to Azure Service Operator. A Secret is judged when it is among the files, or when reading Secrets is
#   turned on. Rules see its keys, never its values. One with no keys at all only warns, since a controller may fill it.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/identity.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/asosecret_controller.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4570
# custom:
#   kinds: [AzureClusterIdentity]
#   basis: related
#   symptoms:
#   - secret can't be empty string
#   - failed to fetch AzureClusterIdentity secret
#   fix: store the credential in the Secret under the key clientSecret
package rules.identity["identity-secret-invalid"]

import data.lib
import data.lib.identity

path := ["spec", "clientSecret", "name"]

findings contains {
	"path": path,
	"basis": "absent",
	"awaits": true,
	"message": sprintf(
		"there is no Secret %q in namespace %q. CAPZ can neither create nor delete this identity's clusters without it.",
		[secret.metadata.name, secret.metadata.namespace],
	),
	"fix": "create the Secret, or correct spec.clientSecret",
} if {
	secret.missing
}

findings contains {
	"path": path,
	"basis": lib.keys_basis(secret),
	"key": secret.metadata.name,
	"message": sprintf(
		"Secret %q has no value under %s%s, so CAPZ cannot sign in.",
		[secret.metadata.name, concat(" or ", needed), keys_found],
	),
	"fix": sprintf("store the credential under %s", [concat(" and ", needed)]),
} if {
	lacking == needed
}

findings contains {
	"path": path,
	"basis": "likely",
	"message": sprintf(
		"Secret %q has no value under %s. CAPZ signs in with clientSecret, and Azure Service Operator with certificate.",
		[secret.metadata.name, concat("", lacking)],
	),
	"fix": "store the certificate under both keys",
} if {
	count(lacking) == 1
	count(needed) == 2
}

secret := candidate if {
	identity.needs_secret(input.object.spec)
	some candidate in input.cluster.Secret
	candidate.metadata.name == input.object.spec.clientSecret.name
	candidate.metadata.namespace == input.object.spec.clientSecret.namespace
}

default needed := {"clientSecret"}

needed := {"clientSecret", "certificate"} if {
	input.object.spec.type == "ServicePrincipalCertificate"
}

filled := {key | some key, has_value in secret.keys; has_value} if secret.keys

lacking := needed - filled

default keys_found := ""

# The keys of a Secret in another namespace are not the requester's to see.
keys_found := sprintf(" (it has %s)", [concat(", ", filled)]) if {
	secret.metadata.namespace == input.object.metadata.namespace
	count(filled) > 0
}
