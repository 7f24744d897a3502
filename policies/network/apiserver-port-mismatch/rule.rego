# METADATA
# title: The API server does not listen where the load balancer forwards
# description: >-
#   CAPZ uses the Cluster's spec.clusterNetwork.apiServerPort for both sides of the load balancer and for its
#   probe, and nothing passes it on to kubeadm, whose bindPort is 6443 unless set. CAPZ v1.26.0 also leaves
#   controlPlaneEndpoint.port out of the load balancer. An endpoint with another port may be a proxy of your own,
#   so it makes every finding a warning. So do kubeadm patches, and commands or files that change or forward the port.
#   The rule is silent where CAPZ makes no load balancer, and when the API server is given `secure-port`.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2332
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5781
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/cluster.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/loadbalancers/spec.go
# custom:
#   kinds: [KubeadmControlPlane, AzureCluster]
#   basis: related
#   symptoms: [the control plane never initializes, i/o timeout]
#   fix: use one port for the Cluster's apiServerPort, both bindPorts of the control plane, and the endpoint
package rules.network["apiserver-port-mismatch"]

import data.lib
import data.lib.apiserver
import data.lib.known

findings contains {
	"path": array.concat(lib.bootstrap.path, path),
	"basis": basis,
	"message": sprintf(
		"%s has the API server listen on port %v and the load balancer forwards to %v, so it will not be reached.",
		[path[0], port, apiserver.port],
	),
	"fix": sprintf("set %s to %v, or change the Cluster's spec.clusterNetwork.apiServerPort", [concat(".", path), apiserver.port]),
} if {
	custom_port
	count(mismatches) > 0
	apiserver.type
	not secure_port
	some path, port in mismatches
}

findings contains {
	"path": ["spec", "controlPlaneEndpoint", "port"],
	"basis": "likely",
	"message": sprintf("the endpoint has port %v and CAPZ's load balancer listens on %v, so it will not answer.", [port, apiserver.port]),
	"fix": sprintf("set the Cluster's spec.clusterNetwork.apiServerPort, and both bindPorts of the control plane, to %v", [port]),
} if {
	port := input.object.spec.controlPlaneEndpoint.port
	custom_port
	is_number(port)
	port != 0
	port != apiserver.port
	apiserver.type
}

custom_port if input.cluster.Cluster[0].spec.clusterNetwork.apiServerPort != 6443

custom_port if input.object.spec.controlPlaneEndpoint.port != 6443

custom_port if input.object.spec.kubeadmConfigSpec.initConfiguration.localAPIEndpoint.bindPort != 6443

custom_port if input.object.spec.kubeadmConfigSpec.joinConfiguration.controlPlane.localAPIEndpoint.bindPort != 6443

mismatches[path] := port if {
	some path in [
		["initConfiguration", "localAPIEndpoint", "bindPort"],
		["joinConfiguration", "controlPlane", "localAPIEndpoint", "bindPort"],
	]
	port := known.get(lib.bootstrap.value, path, 6443)
	port != 0
	port != apiserver.port
}

default basis := "likely"

basis := "related" if {
	endpoint_port(lib.azure_cluster) in {0, apiserver.port}
	endpoint_port(lib.cluster) in {0, apiserver.port}
	not may_be_redirected
}

may_be_redirected if lib.bootstrap.value.initConfiguration.patches

may_be_redirected if regex.match(`secure-port|bindPort|--to-ports?\b|\b(socat|haproxy|nginx|envoy)\b`, lib.bootstrap_text(lib.bootstrap))

endpoint_port(obj) := known.get(obj, ["spec", "controlPlaneEndpoint", "port"], 0)

secure_port if {
	some arg in lib.extra_args(lib.bootstrap, ["clusterConfiguration", "apiServer", "extraArgs"])
	arg.name == "secure-port"
}
