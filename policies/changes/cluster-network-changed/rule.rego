# METADATA
# title: The pod or service range of a cluster changes
# description: >-
#   Cluster API accepts the edit, and carries it to no running cluster. kubeadm has fixed the ranges in the control
#   plane's flags and certificates, and nodes keep the ranges that they were given. An add-on whose values read the
#   Cluster does follow, and then disagrees with them. This only warns, since the cluster may not have started yet.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/bootstrap/kubeadm/internal/controllers/kubeadmconfig_controller.go
# custom:
#   kinds: [Cluster]
#   basis: likely
#   operations: [UPDATE]
#   symptoms:
#   - is out the range of cluster cidr
#   fix: keep the range, or make a new cluster
package rules.changes["cluster-network-changed"]

import data.lib.known

findings contains {
	"path": path,
	"key": $"{part} {block}",
	"message": $"the {word} range {block} is taken away, and a running cluster cannot move to another.",
} if {
	some part, word in {"pods": "pod", "services": "service"}
	path := ["spec", "clusterNetwork", part, "cidrBlocks"]
	some block in known.get(input.request.oldObject, path, [])
	blocks := known.get(input.object, path, [])
	not null in array.concat(blocks, [block])
	not block in blocks
}

findings contains {
	"path": path,
	"message": $"the service range changes from kubeadm's default to {block}, and a running cluster cannot move to another.",
} if {
	path := ["spec", "clusterNetwork", "services", "cidrBlocks"]
	known.get(input.request.oldObject, path, []) == []
	input.object.spec.controlPlaneRef.kind == "KubeadmControlPlane"
	block := input.object.spec.clusterNetwork.services.cidrBlocks[0]
	not block in {null, "10.96.0.0/12"}
}
