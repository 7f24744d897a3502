# METADATA
# description: >-
#   The defaults of an AzureManagedControlPlane and of its template, as far as a verdict depends on them. From
#   internal/api/v1beta1/azuremanagedcontrolplane_default.go and azuremanagedcontrolplanetemplate_default.go in CAPZ v1.26.0.
package upstream.aks_defaults

import data.upstream.capz

applied(spec) := object.union_n([_network(spec), _names(spec), spec])

_name := capz.or_null(capz.metadata, ["name"], null)

_cluster := capz.or_null(capz.metadata, ["labels", "cluster.x-k8s.io/cluster-name"], "")

# What a class renders has the defaults of its template, which know nothing of overlay networks.
_network(spec) := _ranges("10.0.0.0/8", "10.240.0.0/16", capz.rendered_from) if {
	capz.rendered_from
} else := _ranges("10.0.0.0/8", "10.240.0.0/16", _name) if {
	true in {capz.kind != "AzureManagedControlPlane", capz.or_null(spec, ["networkPluginMode"], "") == ""}
} else := _ranges("10.224.0.0/12", "10.224.0.0/16", _name) if {
	spec.networkPluginMode == "overlay"
} else := _ranges(null, null, _name)

_ranges(network, subnet, name) := {"virtualNetwork": {"cidrBlock": network, "subnet": {"cidrBlock": subnet, "name": name}}}

_names(spec) := {} if {
	capz.template
} else := object.union({"fleetsMember": {"name": _cluster} | is_object(spec.fleetsMember); _cluster != ""}, {
	"resourceGroupName": _cluster,
	"nodeResourceGroupName": capz.joined(["MC_", group, "_", _name, "_", capz.or_null(spec, ["location"], "")]),
	"dnsPrefix": _name,
	"oidcIssuerProfile": {"enabled": false},
	"virtualNetwork": {"name": _name, "resourceGroup": group},
}) if {
	group := capz.or_null(spec, ["resourceGroupName"], _cluster)
}
