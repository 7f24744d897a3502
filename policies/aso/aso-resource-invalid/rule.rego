# METADATA
# title: Embedded resource does not match ASO's schema
# description: >-
#   The API server stores spec.resources unread, and refuses a resource only when CAPZ applies it, where few look. The
#   rule has the schemas of ASO v2.18.0 for the eleven kinds that CAPZ installs, and is silent for others. It denies a
#   misspelt or misplaced field, a wrong type, and a value outside its limits. What another release of ASO may take only
#   warns: an API version, and a field or a choice that is close to no known one. So does a missing field, which an
#   adopted resource may have already.
# related_resources:
# - https://github.com/Azure/azure-service-operator/tree/v2.18.0/v2/api
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/main.go
# - https://github.com/k0rdent/kcm/issues/2969
# custom:
#   kinds: [AzureASOManagedCluster, AzureASOManagedControlPlane, AzureASOManagedMachinePool]
#   basis: certain
#   symptoms:
#   - failed to apply resource
#   - failed to create typed patch object
#   - "no kind \"ManagedCluster\" is registered for version"
#   - "no kind \"ManagedClustersAgentPool\" is registered for version"
#   - "no matches for kind \"ManagedCluster\" in version"
#   fix: correct the field that the message names
package rules.aso["aso-resource-invalid"]

import data.facts
import data.lib.aso
import data.lib.known

findings contains {
	"path": problem.path,
	"key": [resource.kind, problem.message],
	"basis": basis(problem),
	"message": sprintf("in the %s, %s, so CAPZ cannot apply it.", [resource.kind, problem.message]),
	"fix": problem.suggestion,
} if {
	some problem in input.resourceErrors
	resource := input.object.spec.resources[problem.path[2]]
	not reported_elsewhere(problem, resource)
}

findings contains {
	"path": ["spec", "resources", i, "apiVersion"],
	"basis": "likely",
	"message": sprintf("CAPZ v1.26.0 cannot read a %s of the version %s, and will create no cluster from it.", [resource.kind, version]),
	"fix": sprintf("use containerservice.azure.com/%s", [facts.aks.aso_versions[0]]),
} if {
	some i, resource in input.object.spec.resources
	read_by_capz(resource)
	known.literal(resource.apiVersion)
	version := trim_prefix(resource.apiVersion, "containerservice.azure.com/")
	not version in facts.aks.aso_versions
}

read_by_capz(resource) if {
	resource.kind in {"ManagedCluster", "ManagedClustersAgentPool"}
	aso.group(resource) == "containerservice.azure.com"
}

reported_elsewhere(problem, resource) if {
	problem.type == "unserved"
	read_by_capz(resource)
}

# aks-pool-name-conflict has it.
reported_elsewhere(problem, resource) if {
	resource.kind == "ManagedClustersAgentPool"
	problem.type == "invalid"
	array.slice(problem.path, 3, 5) == ["spec", "azureName"]
}

basis(problem) := "likely" if {
	problem.type in {"unserved", "required"}
} else := "likely" if {
	problem.maybeNewer
} else := "likely" if {
	problem.type == "enum"
	not startswith(problem.suggestion, "did you mean")
} else := "certain"
