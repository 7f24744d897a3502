# METADATA
# title: Nothing gives the API server an address
# description: >-
#   With controlPlaneEnabled false, CAPZ builds no load balancer, and the AzureCluster is not ready until something writes
#   its controlPlaneEndpoint. A hosted control plane, such as Kamaji's, does that. Those of kubeadm, RKE2 and K3s wait for
#   the AzureCluster instead. The rule is silent until the Cluster is seen, and for an AzureCluster that is managed externally.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/azurecluster_controller.go
# custom:
#   kinds: [AzureCluster]
#   basis: related
#   symptoms:
#   - Waiting for the Control Plane host
#   - Waiting for the Control Plane port
#   fix: remove controlPlaneEnabled, or set the host and port of controlPlaneEndpoint to those of your own load balancer
package rules.network["apiserver-endpoint-missing"]

import data.lib
import data.lib.known

findings contains {
	"path": ["spec", "controlPlaneEnabled"],
	"message": $"controlPlaneEnabled is false and controlPlaneEndpoint is not complete, so CAPZ and the {kind} will wait for each other.",
} if {
	input.object.spec.controlPlaneEnabled == false
	kind := lib.cluster.spec.controlPlaneRef.kind
	kind in {"KubeadmControlPlane", "RKE2ControlPlane", "KThreesControlPlane"}
	not lib.externally_managed
	some field, unset in {"host": "", "port": 0}
	known.get(input.object, ["spec", "controlPlaneEndpoint", field], unset) == unset
}
