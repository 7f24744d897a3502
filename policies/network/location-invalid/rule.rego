# METADATA
# title: Location is not a region's name
# description: >-
#   CAPZ builds the API server's host name from an AzureCluster's location, so it must be the short name of a region,
#   such as westeurope, and it cannot be changed later. A scale set must be in the region of its virtual network. A name
#   that is not in the table of public regions only warns, since regions are added, and other clouds' names are not
#   checked. So does a display name on a pool, on AKS or on an externally managed AzureCluster, which reaches only
#   Azure. The locations of embedded ASO resources count too. Letter case does not matter.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/cluster.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/machinepool.go
# custom:
#   kinds: [AzureCluster, AzureMachinePool, AzureManagedControlPlane, AzureASOManagedCluster, AzureASOManagedControlPlane]
#   basis: certain
#   symptoms:
#   - LocationNotAvailableForResourceGroup
#   - LocationNotAvailableForResourceType
#   fix: use a name from `az account list-locations --query [].name`
package rules.network["location-invalid"]

import data.lib
import data.lib.known

path := ["spec", "location"]

findings contains {"path": path, "message": "spec.location is empty, so Azure will create nothing."} if {
	input.object.spec.location == ""
}

findings contains object.union(mend, {
	"path": path,
	"basis": malformed.basis,
	"message": sprintf("%q is not the short name of a region, %s.", [location, malformed.effect]),
}) if {
	not data.facts.regions.public[input.object.spec.location]
	regex.match(`[^A-Za-z0-9]`, location)
	not in_other_region
}

findings contains {
	"path": path,
	"basis": "likely",
	"message": sprintf("%q is no known Azure region. Unless it is a new one, Azure will create nothing.", [location]),
} if {
	not data.facts.regions.public[input.object.spec.location]
	not data.facts.regions.public[region]
	regex.match(`^[A-Za-z0-9]+$`, location)
	object.get(input.object.spec, "azureEnvironment", "") in {"", "AzurePublicCloud"}
	input.object.kind != "AzureMachinePool"
}

findings contains {
	"path": ["spec", "resources", i, "spec", "location"],
	"basis": "likely",
	"message": sprintf("%q is no known Azure region. Unless it is a new one, Azure will not create the %s.", [written, resource.kind]),
} if {
	some i, resource in input.object.spec.resources
	written := resource.spec.location
	known.literal(written)
	not data.facts.regions.public[short_name(written)]
	not regex.match(`^(global$|china|usgov|usdod)`, short_name(written))
}

findings contains {
	"path": path,
	"basis": "related",
	"message": sprintf(
		"the pool is in %s and its cluster's network in %s, so Azure will not create the scale set.",
		[region, cluster_region],
	),
	"fix": sprintf("set spec.location to %s", [cluster_region]),
} if {
	input.object.kind == "AzureMachinePool"
	in_other_region
}

default malformed := {"basis": "likely", "effect": "which Azure may refuse"}

malformed := {"basis": "certain", "effect": "and CAPZ builds the API server's host name from it"} if {
	input.object.kind == "AzureCluster"
	not lib.externally_managed
}

location := input.object.spec.location if known.literal(input.object.spec.location)

region := short_name(location)

cluster_region := name if {
	written := input.cluster.AzureCluster[0].spec.location
	known.literal(written)
	name := short_name(written)
	name != ""
}

in_other_region if {
	region != cluster_region
	region != ""
}

default mend := {}

mend := {
	"fix": sprintf("write it as %s", [region]),
	"rewrite": [{"op": "replace", "path": "/spec/location", "value": region}],
} if {
	data.facts.regions.public[region]
}

short_name(text) := regex.replace(lower(text), `[^a-z0-9]`, "")
