# METADATA
# title: RKE2's registration port is closed
# description: >-
#   With `registrationMethod: control-plane-endpoint`, or none, RKE2 nodes join through port 9345 of the API server's
#   load balancer. CAPZ forwards that port only when asked, and a public load balancer also needs a security rule for
#   it; the lack of one is a warning. An endpoint with a host of your own, which may be another load balancer, only
#   warns too. The rule is silent for the other methods.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5511
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/templates/test/ci/cluster-template-prow-clusterclass-ci-rke2.yaml
# - https://github.com/rancher/cluster-api-provider-rke2/blob/v0.25.0/pkg/registration/registration.go
# custom:
#   kinds: [AzureCluster]
#   basis: related
#   symptoms: [only the first RKE2 node joins, ":9345: i/o timeout"]
#   fix: forward port 9345 in the load balancer, and allow it in the control plane's subnet
package rules.network["rke2-registration-port"]

import data.lib
import data.lib.apiserver
import data.lib.known

findings contains {
	"path": ["spec", "networkSpec", "additionalAPIServerLBPorts"],
	"basis": basis,
	"message": "RKE2 nodes register through the load balancer, which does not forward port 9345, so only the first will join.",
	"fix": "add `{name: rke2, port: 9345}` to spec.networkSpec.additionalAPIServerLBPorts",
} if {
	through_load_balancer
	every entry in known.get(input.object, ["spec", "networkSpec", "additionalAPIServerLBPorts"], []) {
		is_number(entry.port)
		entry.port != 9345
	}
}

findings contains {
	"path": ["spec", "networkSpec", "subnets"],
	"basis": "likely",
	"message": "RKE2 nodes register through a public load balancer and no security rule allows port 9345, so only the first will join.",
	"fix": "allow inbound TCP to port 9345 in the securityGroup of the control-plane subnet",
} if {
	through_load_balancer
	apiserver.type == "Public"
	apiserver.in_managed_vnet
	every rule in apiserver.security_rules {
		not allows(rule)
	}
}

through_load_balancer if {
	input.cluster.RKE2ControlPlane
	apiserver.type
	some plane in input.cluster.RKE2ControlPlane
	known.get(plane, ["spec", "registrationMethod"], "") in {"", "control-plane-endpoint"}
}

default basis := "related"

basis := "likely" if {
	some holder in [input.object, lib.cluster]
	host := holder.spec.controlPlaneEndpoint.host
	not host in {ip.publicIP.dnsName | some ip in input.object.spec.networkSpec.apiServerLB.frontendIPs}
	not regex.match(`^$|^apiserver\.|\.cloudapp\.`, host)
}

allows(rule) if {
	object.get(rule, "action", "Allow") == "Allow"
	apiserver.covers(rule, 9345)
}
