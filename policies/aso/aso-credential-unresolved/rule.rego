# METADATA
# title: ASO resource has no usable credential
# description: >-
#   The annotation serviceoperator.azure.com/credential-from must name a Secret in the same namespace, with a
#   subscription, a tenant and a client ID. Otherwise Azure Service Operator cannot create the resource, and its deletion
#   is expected to hang too. A resource does not inherit the annotation from its owner, so it warns when only some of a
#   cluster's resources have it. When none has it, ASO uses the namespace's aso-credential or its global credential,
#   and the rule is silent. A Secret is judged when it is among the files, or when reading Secrets is turned on.
#   One with no keys at all only warns, since a controller may fill it.
# related_resources:
# - https://github.com/Azure/azure-service-operator/blob/v2.18.0/v2/internal/identity/credential_provider.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4570
# custom:
#   kinds: [AzureASOManagedCluster, AzureASOManagedControlPlane, AzureASOManagedMachinePool]
#   basis: certain
#   symptoms:
#   - credential secret not found
#   - Secret must be in same namespace as resource
#   - does not contain key
#   fix: name a Secret of this namespace that has AZURE_SUBSCRIPTION_ID, AZURE_TENANT_ID and AZURE_CLIENT_ID
package rules.aso["aso-credential-unresolved"]

import data.lib
import data.lib.aks
import data.lib.aso
import data.lib.known

annotation := ["metadata", "annotations", "serviceoperator.azure.com/credential-from"]

findings contains {
	"path": path(i),
	"message": sprintf("credential-from is %q, and ASO takes only the bare name of a Secret in this namespace.", [name]),
} if {
	some i, name in credentials
	known.literal(name)
	regex.match(`^$|/`, name)
}

findings contains {
	"path": path(i),
	"basis": "absent",
	"awaits": true,
	"message": sprintf("there is no Secret %q in this namespace, so ASO cannot reach Azure for this resource.", [name]),
} if {
	some secret in input.cluster.Secret
	secret.missing
	some i, name in credentials
	name == secret.metadata.name
}

findings contains {
	"path": path(i),
	"basis": lib.keys_basis(secret),
	"key": name,
	"message": sprintf("Secret %q lacks %s, so ASO cannot reach Azure for this resource.", [name, concat(", ", lacking)]),
	"fix": sprintf("add %s to the Secret", [concat(", ", lacking)]),
} if {
	some secret in input.cluster.Secret
	lacking := {"AZURE_SUBSCRIPTION_ID", "AZURE_TENANT_ID", "AZURE_CLIENT_ID"} - object.keys(secret.keys)
	count(lacking) > 0
	some i, name in credentials
	name == secret.metadata.name
}

findings contains {
	"path": path(i),
	"basis": "likely",
	"key": [resource.kind, resource.metadata.name],
	"message": sprintf(
		"%s %q has no credential-from, though others of its cluster do. It inherits none, so ASO will use its default.",
		[resource.kind, resource.metadata.name],
	),
	"fix": sprintf("annotate it with %s: %s", [annotation[2], suggested]),
} if {
	some i, name in credentials
	name == false
	resource := input.object.spec.resources[i]
	endswith(aso.group(resource), ".azure.com")
	suggested := min(in_use)
}

# It is false for a resource without the annotation.
credentials[i] := known.get(resource, annotation, false) if {
	some i, resource in input.object.spec.resources
	is_object(resource)
}

in_use contains name if {
	some holder in array.flatten([input.object, aks.pools, [plane | plane := aks.control_plane], infrastructure])
	some resource in holder.spec.resources
	name := resource.metadata.annotations[annotation[2]]
	is_string(name)
	not regex.match(`^(aso-credential)?$|/`, name)
}

infrastructure := [other |
	some other in input.cluster.AzureASOManagedCluster
	other.metadata.name == input.cluster.Cluster[0].spec.infrastructureRef.name
]

path(i) := array.concat(["spec", "resources", i], annotation)
