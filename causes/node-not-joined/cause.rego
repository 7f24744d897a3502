# METADATA
# title: A VM runs and has not joined
# description: >-
#   A VM has run for 15 minutes, or 25 on Windows, without becoming a Node, while other machines have one. Where a
#   MachineHealthCheck replaces such machines sooner, the time counts from the first that it replaced.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/troubleshooting.md
# custom:
#   stage: workers
#   order: 350
#   rules:
#   - vmss-external-scaling-stale-token
#   - static-bootstrap-token
#   - version-skew
#   - removed-k8s-flag
#   - private-no-egress
#   - bootstrap-format-image
#   - image-k8s-version
#   symptoms:
#   - Waiting for a node with matching ProviderID to exist
#   - NodeProvisioning
#   fix: >-
#     pass `az vm boot-diagnostics get-boot-log` of the VM to --logs; suspect egress, DNS and the image, and in a
#     pool that is scaled from outside, the join token
package causes["node-not-joined"]

import data.diagnosis

findings contains {
	"object": o.id,
	"message": "The VM runs and has not joined the cluster, while other machines have.",
	"evidence": array.flatten([
		sprintf("%s has a running VM and no Node", [diagnosis.name(o)]),
		[sprintf("%d machines before it were replaced as unhealthy", [count(lost)]) | count(lost) > 0],
		diagnosis.boot_summary(m),
	]),
	"wait": diagnosis.wait("its Node", max({waited} | {event.age | some event in lost}), diagnosis.join_limit(m)),
} if {
	diagnosis.any_joined
	some m in diagnosis.machines
	diagnosis.unjoined(m)
	not m.node
	o := diagnosis.subject(m)
	waited := min([diagnosis.running_for(m), diagnosis.initialized_for])
	lost := predecessors(o)
}

# One replacement is routine.
predecessors(o) := events if {
	events := [event |
		some id in o.parents
		some event in diagnosis.replaced(input.objects[id])
		event.reason == "MachineMarkedUnhealthy"
	]
	count({event.gone | some event in events}) > 1
} else := []
