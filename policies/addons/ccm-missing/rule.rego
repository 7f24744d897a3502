# METADATA
# title: Nothing installs the Azure cloud provider
# description: >-
#   A kubelet with `cloud-provider: external` taints its Node until the cloud provider initialises it. RKE2's have
#   that with `cloudProviderName: external`, and K3s's by default. CAPZ does
#   not install that, so without an add-on the Node gets no provider ID and its Machine never runs. The rule is
#   silent when an add-on or the control plane's commands and files might install it, for control planes other than
#   kubeadm's, RKE2's and K3s's, for a cluster that is built elsewhere, and with the annotation capz-guard.dev/ccm
#   on the Cluster.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/addons.md
# custom:
#   kinds: [Cluster]
#   basis: absent
#   symptoms:
#   - node.cloudprovider.kubernetes.io/uninitialized
#   - Waiting for a node with matching ProviderID to exist
#   fix: >-
#     add a HelmChartProxy for the cloud-provider-azure chart that selects this Cluster, or, if you install it
#     another way, add this line under metadata.annotations: `capz-guard.dev/ccm: manual`
package rules.addons["ccm-missing"]

import data.facts
import data.lib
import data.lib.known

findings contains {
	"path": ["metadata", "labels"],
	"message": "the kubelets wait for an external cloud provider and no add-on installs it, so the Nodes will stay tainted.",
	"awaits": true,
} if {
	not installed
	not input.object.metadata.annotations["capz-guard.dev/ccm"]
	lib.self_managed
	needed
	not lib.addons_unknown
	not lib.built_elsewhere
	not unread_control_plane
	not lib.control_plane_installs(facts.addons.ccm)
}

installed if {
	some addon in input.addons
	lib.is_ccm(addon)
}

# A hosted one may run the cloud provider in the management cluster, and others take manifests or charts of their own.
unread_control_plane if not input.object.spec.controlPlaneRef.kind in {"KubeadmControlPlane", "RKE2ControlPlane", "KThreesControlPlane"}

needed if {
	some group in lib.groups
	some arg in lib.kubelet_args(lib.bootstrap_spec(group.bootstrap))
	arg.name == "cloud-provider"
	arg.value == "external"
}

needed if input.cluster.RKE2ControlPlane[_].spec.serverConfig.cloudProviderName == "external"

needed if {
	some plane in input.cluster.KThreesControlPlane
	known.get(plane, ["spec", "kthreesConfigSpec", "serverConfig", "cloudProviderName"], "external") == "external"
	known.get(plane, ["spec", "kthreesConfigSpec", "serverConfig", "disableCloudController"], true) == true
	not plane.spec.kthreesConfigSpec.serverConfig.disableExternalCloudProvider
}
