# METADATA
# title: The API server is public
# description: Every kind of cluster gets a public API server unless told otherwise, and cannot be made private later.
# custom:
#   kinds: [AzureCluster, AzureManagedControlPlane, ManagedCluster]
#   operations: [CREATE]
package rules.custom["private-api-server"]

findings contains {
	"path": setting.path,
	"message": "the API server would be reachable from the internet",
	"fix": sprintf("set %s to %v", [concat(".", setting.path), setting.value]),
} if {
	setting := private[input.object.kind]
	not object.get(input.object, setting.path, "") in {setting.value, null} # null is unknown
}

private := {
	"AzureCluster": {"path": ["spec", "networkSpec", "apiServerLB", "type"], "value": "Internal"},
	"AzureManagedControlPlane": {"path": ["spec", "apiServerAccessProfile", "enablePrivateCluster"], "value": true},
	"ManagedCluster": {"path": ["spec", "apiServerAccessProfile", "enablePrivateCluster"], "value": true},
}
