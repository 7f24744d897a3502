# METADATA
# title: "The management cluster has lost the cluster's API server"
# description: >-
#   The API server answered once, and Cluster API's probe has failed for ten minutes. Every condition about Nodes is
#   stale meanwhile.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/cluster/cluster_controller_status.go
# custom:
#   stage: control-plane
#   order: 360
#   explains:
#   - addon-install-failed
#   - cloud-provider-crashing
#   - cloud-provider-missing
#   - cni-not-ready
#   - node-not-joined
#   - control-plane-unhealthy
#   - node-not-ready
#   - drain-blocked
#   rules: [apiserver-lockout]
#   symptoms:
#   - Remote connection probe failed, probe last succeeded at
#   - Last successful probe at
#   - cluster is not reachable
#   - connection to the workload cluster is down
#   fix: >-
#     check the control plane's VMs, the security rules, the load balancer and the certificates, and whether AKS is
#     stopped
package causes["apiserver-unreachable"]

import data.diagnosis

findings contains {
	"signal": probe,
	"message": "The cluster's API server does not answer the management cluster, so all that is known of its Nodes is stale.",
	"wait": diagnosis.wait("its API server to answer", min([probe.age, diagnosis.initialized_for]), diagnosis.limits.health),
} if {
	probe := diagnosis.cluster.conditions.RemoteConnectionProbe
	probe.status == "False"
	answered_once(probe)
}

answered_once(probe) if contains(probe.message, "last succeeded")

# A controller that has restarted since no longer knows when.
answered_once(probe) if {
	contains(probe.message, "probe failed")
	diagnosis.any_joined
}
