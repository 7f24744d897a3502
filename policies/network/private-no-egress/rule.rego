# METADATA
# title: A private control plane has no way out
# description: >-
#   An internal load balancer gives its VMs no outbound access, and CAPZ makes no NAT gateway for a control-plane
#   subnet, so the nodes cannot pull images. CAPZ does not allow adding controlPlaneOutboundLB later. It creates a
#   public IP address, so the webhook never fills it in. The rule is silent where a firewall may give the access: in
#   a VNet that is peered or exists already, and in a subnet with a route table of your own. So it is for a subnet with
#   the role `cluster`, which gets a NAT gateway as node subnets do. `fix` adds the load balancer only where the VNet
#   is known to be CAPZ's.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azurecluster_default.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/control-plane-outbound-lb.md
# custom:
#   kinds: [AzureCluster]
#   basis: likely
#   symptoms: [failed to pull image]
#   fix: "add `controlPlaneOutboundLB: {frontendIPsCount: 1}` to spec.networkSpec before the cluster is created"
package rules.network["private-no-egress"]

import data.lib
import data.lib.apiserver

findings contains {
	"path": path,
	"message": "the API server's load balancer is internal and there is no outbound one, so the control plane cannot pull images.",
	"rewrite": [{"op": "add", "path": lib.pointer(path), "value": {"frontendIPsCount": 1}} | lib.vnet_owner == "capz"],
} if {
	network := input.object.spec.networkSpec
	network.apiServerLB.type == "Internal"
	not network.controlPlaneOutboundLB
	apiserver.type
	apiserver.in_managed_vnet
	object.get(network, ["vnet", "peerings"], []) == []
	not apiserver.subnet.value.role == "cluster"
	not named_only
	not own_routes
	path := ["spec", "networkSpec", "controlPlaneOutboundLB"]
}

# That is how an existing VNet is written. CAPZ's default range tells nothing.
named_only if {
	lib.vnet_owner == "either"
	object.get(input.object.spec.networkSpec.vnet, "cidrBlocks", []) in {[], ["10.0.0.0/8"]}
}

# CAPZ's default names end like this.
own_routes if not regex.match(`^$|-routetable$`, apiserver.subnet.value.routeTable.name)
