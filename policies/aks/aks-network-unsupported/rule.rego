# METADATA
# title: AKS does not support this network
# description: >-
#   AKS keeps 169.254.0.0/16, 172.30.0.0/16, 172.31.0.0/16 and 192.0.2.0/24 out of the service range, the pod range and
#   the virtual network, and takes no service range larger than a /12. With kubenet or an overlay each node takes a /24 of
#   the pod range. In an embedded ManagedCluster, where CAPZ checks nothing, the overlay, Azure's network policy and
#   Cilium also need the right plugin.
# related_resources:
# - https://github.com/MicrosoftDocs/azure-aks-docs/blob/main/articles/aks/concepts-network-cni-overview.md
# - https://github.com/MicrosoftDocs/azure-aks-docs/blob/main/articles/aks/azure-cni-powered-by-cilium.md
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremanagedcontrolplane_validation.go
# - https://github.com/Azure/AKS/issues/2234
# custom:
#   kinds: [AzureManagedControlPlane, AzureASOManagedControlPlane]
#   basis: likely
#   symptoms:
#   - InsufficientSubnetSize
#   - ServiceCidr is too large
#   - NetworkPolicyNotSupported
#   fix: use another range
package rules.aks["aks-network-unsupported"]

import data.facts
import data.lib.aks
import data.lib.cidr

findings contains {
	"path": range.path,
	"message": sprintf("the %s %s overlaps %s, which AKS reserves, so it will refuse the cluster.", [range.name, range.block, reserved]),
} if {
	some range in ranges
	some reserved in facts.aks.reserved_ranges
	cidr.overlap(range.block, reserved)
}

findings contains {
	"path": field("serviceCidr").path,
	"message": sprintf("AKS takes no service range larger than a /%d, and this one is %s.", [largest, aks.service_range]),
	"fix": "use a /16",
} if {
	largest := facts.aks.largest_service_prefix
	cidr.address_bits(aks.service_range) == 32
	cidr.prefix(aks.service_range) < largest
}

findings contains {
	"path": field("podCidr").path,
	"message": sprintf("each node takes a /24 of the pod range %s, so it has no room for a second one.", [pod_range]),
	"fix": "use a range with a /24 for each node, and for those that an upgrade adds",
} if {
	cidr.address_bits(pod_range) == 32
	cidr.prefix(pod_range) >= 24
}

findings contains {
	"path": field(name).path,
	"message": sprintf("%s is %s, which AKS does not offer with the networkPlugin kubenet.", [name, value]),
	"fix": "set networkPlugin to azure",
} if {
	input.object.kind == "AzureASOManagedControlPlane"
	field("networkPlugin").value == "kubenet"
	some [name, value] in [["networkPluginMode", "overlay"], ["networkPolicy", "azure"], ["networkDataplane", "cilium"]]
	field(name).value == value
}

findings contains {
	"path": field("networkPolicy").path,
	"message": sprintf("with the networkDataplane cilium, AKS does not offer the networkPolicy %s.", [field("networkPolicy").value]),
	"fix": "set networkPolicy to cilium",
} if {
	input.object.kind == "AzureASOManagedControlPlane"
	field("networkDataplane").value == "cilium"
	field("networkPolicy").value in {"azure", "calico"}
}

field(name) := aks.network_field(input.object, name)

pod_range := aks.pod_range if field("networkPluginMode").value == "overlay"

pod_range := aks.pod_range if field("networkPlugin").value in {"kubenet", "none"}

ranges contains {"name": "service range", "block": aks.service_range, "path": field("serviceCidr").path}

ranges contains {"name": "pod range", "block": pod_range, "path": field("podCidr").path}

ranges contains {"name": "node subnet", "block": object.get(input.object, path, ""), "path": path} if {
	path := ["spec", "virtualNetwork", "subnet", "cidrBlock"]
}
