# METADATA
# title: CAPZ does not know this cloud, or the region is in another
# description: >-
#   CAPZ takes four names for azureEnvironment, letter for letter, and signs in to nothing with another. They are not
#   those of the Azure CLI. A name that is like none of them only warns, since a later CAPZ may have it, and so does a
#   public region in another cloud. An AzureCluster that is managed externally is left alone.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/clients.go
# custom:
#   kinds: [AzureCluster, AzureManagedControlPlane]
#   basis: certain
#   symptoms:
#   - invalid cloud environment name
#   fix: use AzurePublicCloud, AzureChinaCloud, AzureUSGovernmentCloud or AzureGermanCloud
package rules.identity["cloud-name-invalid"]

import data.facts
import data.lib
import data.lib.known

path := ["spec", "azureEnvironment"]

findings contains object.union(mend, {"path": path, "message": sprintf("CAPZ knows no cloud %q, so it will create nothing.", [cloud])}) if {
	not cloud in clouds
	not lib.externally_managed
}

findings contains {
	"path": path,
	"basis": "likely",
	"message": sprintf("%s is a region of the public cloud, which %s does not have.", [lib.location, cloud]),
	"fix": "remove azureEnvironment, or use a region of that cloud",
} if {
	cloud != "AzurePublicCloud"
	cloud in clouds
	facts.regions.public[lib.location]
}

cloud := input.object.spec.azureEnvironment if {
	known.literal(input.object.spec.azureEnvironment)
	input.object.spec.azureEnvironment != ""
}

# By what remains of a name without the words that all share.
clouds := {
	"": "AzurePublicCloud", "public": "AzurePublicCloud", "china": "AzureChinaCloud", "german": "AzureGermanCloud",
	"usgovernment": "AzureUSGovernmentCloud", "usgov": "AzureUSGovernmentCloud",
}

default mend := {"basis": "likely"}

mend := {"fix": sprintf("write %s", [name]), "rewrite": [{"op": "replace", "path": lib.pointer(path), "value": name}]} if {
	name := clouds[regex.replace(lower(cloud), `azure|cloud|[^a-z]`, "")]
}
