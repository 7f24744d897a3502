# METADATA
# title: No cloud provider initialises the Nodes
# description: >-
#   A Node has had no providerID for ten minutes, so its Machine cannot find it and the control plane stays at one
#   replica. Without Nodes in view, the sign is an API server that answers while no Machine has a Node.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/3701
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/6293
# custom:
#   stage: cloud-provider
#   order: 330
#   explains: [cni-not-ready, node-not-joined]
#   rules: [ccm-missing, ccm-chart-values, ccm-chart-version, cloud-provider-not-external]
#   symptoms:
#   - Waiting for a Node with spec.providerID
#   - node.cloudprovider.kubernetes.io/uninitialized
#   - Failed to get etcd members
#   fix: >-
#     install cloud-provider-azure, with its node manager for Windows too if there are such Nodes
package causes["cloud-provider-missing"]

import data.diagnosis

taint := "node.cloudprovider.kubernetes.io/uninitialized"

findings contains {
	"object": m.node.id,
	"message": "No cloud provider has initialised the Node, so its Machine cannot use it.",
	"evidence": signs,
	"wait": diagnosis.wait("the cloud provider", m.node.age, diagnosis.limits.addon),
} if {
	some m in diagnosis.machines
	m.node
	signs := array.concat(
		["the Node has no spec.providerID" | object.get(m.node.spec, "providerID", "") == ""],
		[concat(" ", ["the Node has the taint", taint]) | some held in m.node.spec.taints; held.key == taint],
	)
	count(signs) > 0
}

findings contains {
	"object": o.id,
	"message": "The API server answers, yet no Machine finds its Node, which gets its providerID from a cloud provider.",
	"evidence": ["the control plane is initialised, and no Machine has a nodeRef"],
	"wait": diagnosis.wait("the cloud provider", min([diagnosis.running_for(m), diagnosis.initialized_for]), diagnosis.limits.addon),
} if {
	not diagnosis.nodes_seen
	not diagnosis.any_joined
	not diagnosis.aks
	not control_plane_unseen
	some m in diagnosis.machines
	o := m.machine
}

# A dump of some workers alone does not show that no Machine has a Node.
control_plane_unseen if {
	diagnosis.control_plane.status.replicas > 0
	count([m | some m in diagnosis.machines; diagnosis.in_control_plane(m.machine)]) == 0
}
