# METADATA
# title: Identity does not admit this namespace
# description: >-
#   An AzureClusterIdentity serves only the namespaces in spec.allowedNamespaces, and its own namespace is no exception.
#   `{}` admits all. No value, an empty list and an empty selector admit none. CAPZ then creates nothing, and deleting
#   the cluster hangs too. A selector is judged only when the Namespace is seen, and may match by a label that Flux,
#   Helm, Rancher, Capsule or HNC has yet to add. CAPZ does not check the namespace of an AzureCluster that is managed
#   externally. Nothing is patched, since that would grant access.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/identity.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/helpers.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4570
# custom:
#   kinds: [AzureCluster, AzureManagedControlPlane]
#   basis: related
#   symptoms:
#   - AzureClusterIdentity list of allowed namespaces doesn't include current cluster namespace
#   fix: add the namespace to spec.allowedNamespaces.list of the identity, or use another identity
package rules.identity["identity-namespace-not-allowed"]

import data.lib
import data.lib.identity
import data.lib.known

findings contains {
	"path": ["spec", "identityRef", "name"],
	"message": sprintf(
		"AzureClusterIdentity %q does not admit namespace %q, so CAPZ will neither create nor delete this cluster.",
		[identity.used.metadata.name, namespace],
	),
	"fix": sprintf("add %q to spec.allowedNamespaces.list of the identity, or use another identity%s", [namespace, hint]),
} if {
	not admits_all
	not unchecked
	not namespace in object.get(allowed, "list", [])
	not unknown
	not may_select
}

admits_all if identity.used.spec.allowedNamespaces == {}

unchecked if {
	input.object.kind == "AzureCluster"
	lib.externally_managed
}

namespace := input.object.metadata.namespace

default hint := ""

hint := "; if the files get another namespace when they are applied, check them with --namespace" if {
	namespace == "default"
	not input.request
}

allowed := value if {
	value := known.get(identity.used, ["spec", "allowedNamespaces"], {"list": []})
	is_object(value)
}

requirements := array.concat(
	[{"key": key, "operator": "In", "values": [value]} | some key, value in allowed.selector.matchLabels],
	[expression | some expression in allowed.selector.matchExpressions],
)

# The API server gives every Namespace this label, which a file need not show.
labels := object.union(input.namespace.labels, {"kubernetes.io/metadata.name": namespace})

unknown if contains(json.marshal([namespace, allowed, [value | some value in labels]]), "${")

unknown if walk(allowed, [_, null]) # regal ignore:function-arg-return

may_select if {
	requirements != []
	not labels
}

may_select if {
	requirements != []
	every requirement in requirements {
		met(requirement.operator, requirement)
	}
}

met("In", requirement) if listed(requirement)

met("NotIn", requirement) if not listed(requirement)

met("Exists", requirement) if labels[requirement.key]

met("DoesNotExist", requirement) if not labels[requirement.key]

met(_, requirement) if {
	not labels[requirement.key]
	regex.match(added_later, requirement.key)
}

added_later := `\.toolkit\.fluxcd\.io/|^app\.kubernetes\.io/managed-by$|^(field\.cattle|capsule\.clastix)\.io/|\.hnc\.x-k8s\.io/`

listed(requirement) if labels[requirement.key] in requirement.values
