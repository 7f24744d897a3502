# METADATA
# title: The azure.json Secret will not exist
# description: >-
#   For each AzureMachineTemplate, AzureMachinePool or lone AzureMachine that a cluster uses, CAPZ writes a Secret
#   `<name>-azure-json` with three keys. A bootstrap that asks for another name or key never gets its boot data,
#   and no VM is created. The rule is silent for Secrets that are named otherwise or are seen, for the Secret of another
#   group of the cluster, and for that of a replaced template for as long as it exists. A Secret that has not been read
#   may be your own, so it only warns, unless its name differs from the right one by just a number or a hash.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/helpers.go
# custom:
#   kinds: [KubeadmControlPlane, KubeadmConfigTemplate, KubeadmConfig]
#   basis: absent
#   operations: [UPDATE]
#   symptoms: [failed to resolve file source, secret references non-existent secret key]
#   fix: name the Secret after the machines' own template, followed by -azure-json
package rules.bootstrap["azure-json-secret-ref"]

import data.lib

findings contains {
	"path": path,
	"basis": name_basis(secret.value.name),
	"awaits": true,
	"message": sprintf(
		"no machines of this cluster use a template named %s, so CAPZ writes no Secret %s, and without it no VM is created.",
		[trim_suffix(secret.value.name, "-azure-json"), secret.value.name],
	),
	"fix": sprintf("use the Secret %s, unless you supply this one yourself", [concat(" or ", own)]),
	"rewrite": [{"op": "replace", "path": lib.pointer(path), "value": name} |
		count(own) == 1
		name_basis(secret.value.name) == "absent"
		some name in own
	],
} if {
	count(secrets) > 0
	count(own) > 0
	not contains(concat("", own), "${")
	some secret in secrets
	not secret.value.name in own
	not seen[secret.value.name]
	not generated(secret.value.name)
	path := array.concat(secret.path, ["name"])
}

findings contains {
	"path": path,
	"basis": basis,
	"message": sprintf("CAPZ writes no key %q to the Secret %s, so no VM will be created.", [secret.value.key, secret.value.name]),
	"fix": sprintf("use the key %s", [key]),
	"rewrite": [{"op": "replace", "path": lib.pointer(path), "value": key} | basis == "related"],
} if {
	some secret in secrets
	is_string(secret.value.key)
	not secret.value.key in keys
	not seen[secret.value.name]
	generated(secret.value.name)
	path := array.concat(secret.path, ["key"])

	# A key that is nothing like CAPZ's may be one of a Secret of your own.
	basis := {true: "related", false: "likely"}[regex.match(`(?i)azure|worker|control`, secret.value.key)]
}

name_basis(name) := "absent" if {
	some secret in input.cluster.Secret
	secret.metadata.name == name
	secret.missing
} else := "absent" if {
	stem(name) in {stem(other) | some other in own}
} else := "likely"

stem(name) := regex.replace(name, `(-v?\d+|-[a-f]*\d[\da-f]*)*-azure-json$`, "")

default key := "worker-node-azure.json"

key := "control-plane-azure.json" if input.object.kind == "KubeadmControlPlane"

keys := {"control-plane-azure.json", "worker-node-azure.json", "azure.json"}

# The references to such Secrets, but for the usual one: a right key of the machines' own.
secrets := [lib.child(lib.bootstrap, ["files", i, "contentFrom", "secret"]) |
	some i, file in lib.bootstrap.value.files
	endswith(file.contentFrom.secret.name, "-azure-json")
	not usual(file.contentFrom.secret)
]

usual(secret) if {
	trim_suffix(secret.name, "-azure-json") == input.groups[0].infrastructure.metadata.name
	secret.key in keys
}

own contains secret_of(lib.infrastructure_ref(group.owner).value.name) if some group in lib.groups

generated(name) if {
	some group in input.groups
	some part in ["infrastructure", "azureJSON"]
	secret_of(group[part].metadata.name) == name
} else if {
	some vms in [
		[vm | some vm in input.cluster.AzureMachineTemplate],
		[vm | some vm in input.cluster.AzureMachinePool],
		[vm | some vm in input.cluster.AzureMachine],
	]
	secret_of(vms[_].metadata.name) == name
}

secret_of(name) := concat("", [name, "-azure-json"])

seen contains secret.metadata.name if {
	some secret in input.cluster.Secret
	not secret.missing
}
