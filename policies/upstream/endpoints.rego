# METADATA
# description: The private endpoints of a subnet, which CAPZ checks alike for an AzureCluster and for AKS.
package upstream.endpoints

import data.upstream.capz

refusals(path, subnet, blocks) := {found |
	some i, endpoint in subnet.privateEndpoints
	at := array.concat(path, ["privateEndpoints", i])
	some found in union({_name(at, endpoint), _unconnected(at, endpoint), _connections(at, endpoint), _addresses(at, endpoint, blocks)})
}

_name(at, endpoint) := {found | found := capz.misfit(array.concat(at, ["name"]), capz.get(endpoint, ["name"], ""), capz.azure_name)}

_unconnected(at, endpoint) := {capz.refusal(at, "connects to nothing", "add an entry under privateLinkServiceConnections") |
	capz.lacks(endpoint, ["privateLinkServiceConnections"])
}

_connections(at, endpoint) := {found |
	some j, connection in endpoint.privateLinkServiceConnections
	some key, form in {"name": capz.azure_name, "privateLinkServiceID": _resource_id}
	value := capz.get(connection, [key], {"name": "optional", "privateLinkServiceID": ""}[key])
	found := capz.misfit(array.concat(at, ["privateLinkServiceConnections", j, key]), value, form)
}

_resource_id := {
	"pattern": `(?i)subscriptions/.+/resourceGroups/.+/providers/.+/.+/.+`,
	"words": "the whole ID of the resource, from /subscriptions/ on",
}

_addresses(at, endpoint, blocks) := {found |
	some j, address in endpoint.privateIPAddresses
	not capz.may_lie_in(address, blocks)
	found := capz.refusal(array.concat(at, ["privateIPAddresses", j]), "is no address of its subnet", "use an address in the subnet's range")
}
