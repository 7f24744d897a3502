# METADATA
# title: Nothing installs a CNI
# description: >-
#   CAPZ installs no CNI. Without one no node becomes Ready, and a machine pool stays in Updating.
#   The rule is silent for AKS, when an add-on selects the Cluster that installs a CNI or might, when the
#   Cluster has a label that names a CNI or the annotation capz-guard.dev/cni, and for control planes that
#   bundle one. Kamaji bundles none, and only warns, since its own object is not read.
#   An unfamiliar workload might be a CNI if it uses the host's network or its CNI folders.
#   A control plane that installs a CNI, or runs a script or applies a manifest that cannot be read, counts too, and
#   so do VMs with several private IPs (Azure CNI), but only once they are seen: the webhook usually meets the Cluster
#   first, so such a Cluster needs the annotation. A Cluster with no control plane may only add machines to a cluster
#   that something else has built, and is left alone unless its AzureCluster is seen to be built for a control plane.
#   A control plane whose commands or files name a CNI in any other way only warns. So does `check` where an Argo CD
#   Application or ApplicationSet deploys to the cluster, or an object that it does not read names the Secret
#   `<cluster>-kubeconfig`. The webhook sees neither, so such a Cluster needs the annotation too.
#   The webhook only warns of a change that takes a running cluster's CNI add-on away.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2722
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/addons.md
# custom:
#   kinds: [Cluster]
#   basis: certain
#   symptoms:
#   - cni plugin not initialized
#   - NetworkPluginNotReady
#   - AzureMachinePool stays in Updating
#   fix: >-
#     add a CNI add-on that selects this Cluster (`capz-guard fix --cni calico` writes one), or, if you
#     install it another way, add this line under metadata.annotations: `capz-guard.dev/cni: manual`
#   params:
#     addLabels:
#       description: Labels to give such a Cluster, so that an add-on selects it.
#       type: object
#       additionalProperties: {type: string}
package rules.addons["cni-missing"]

import data.facts
import data.lib

findings contains {
	"path": ["metadata", "labels"],
	"message": "no add-on installs a CNI in this Cluster, so its nodes will never become Ready.",
	"basis": basis,
	"awaits": true,
	"fill": [{"path": ["metadata", "labels", key], "value": value} | some key, value in input.params.addLabels],
} if {
	lib.self_managed
	not lib.cni_annotated
	count(lib.cni_labels) == 0
	not lib.cni_provided
}

basis := "likely" if {
	input.object.spec.controlPlaneRef.kind == "KamajiControlPlane"
} else := "likely" if {
	lib.control_plane_mentions(facts.addons.cni)
} else := "related" if {
	input.request.operation == "UPDATE"
} else := lib.settled_basis
