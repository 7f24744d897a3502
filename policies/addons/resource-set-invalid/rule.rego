# METADATA
# title: A ClusterResourceSet cannot read one of its resources
# description: >-
#   Cluster API applies a Secret only if its type is addons.cluster.x-k8s.io/resource-set. It also waits without a word
#   for a ConfigMap that does not exist, which only warns, since that is often made by a command. A Secret is judged
#   when it is among the files, or when reading Secrets is turned on. The webhook does not see this kind.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/clusterresourceset/clusterresourceset_controller.go
# custom:
#   kinds: [ClusterResourceSet]
#   basis: related
#   symptoms:
#   - unsupported secret type
#   - WrongSecretType
#   fix: "set the Secret's type to addons.cluster.x-k8s.io/resource-set"
package rules.addons["resource-set-invalid"]

import data.lib.known

findings contains {
	"path": ["spec", "resources", i, "name"],
	"message": sprintf("Secret %q has the type %s, so Cluster API will not apply it.", [resource.name, secret.type]),
} if {
	some secret in input.cluster.Secret
	secret.type != "addons.cluster.x-k8s.io/resource-set"
	some i, resource in input.object.spec.resources
	[resource.kind, resource.name] == ["Secret", secret.metadata.name]
}

findings contains {
	"path": ["spec", "resources", i, "name"],
	"basis": "likely",
	"message": sprintf("there is no ConfigMap %q in this namespace, so Cluster API will not apply it.", [resource.name]),
	"fix": "create the ConfigMap in this namespace, or correct the name",
} if {
	some i, resource in input.object.spec.resources
	resource.kind == "ConfigMap"
	known.literal(resource.name)
	not resource.name in {other.metadata.name | some other in input.cluster.ConfigMap}
}
