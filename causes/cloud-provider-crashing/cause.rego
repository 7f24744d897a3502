# METADATA
# title: A Pod of the cloud provider keeps failing
# description: >-
#   A cloud-node-manager or cloud-controller-manager Pod crashes or cannot pull its image, for ten minutes or more.
#   Until it runs, a Node gets no providerID and its Machine does not find it. It takes --workload-kubeconfig, or
#   Pods in the dump, to see this.
# related_resources:
# - https://github.com/kubernetes-sigs/cloud-provider-azure/issues/1807
# custom:
#   stage: cloud-provider
#   order: 320
#   explains: [cloud-provider-missing, cni-not-ready, node-not-joined]
#   rules: [ccm-chart-version, ccm-no-credentials, ccm-chart-values]
#   symptoms:
#   - cloud-node-manager … CrashLoopBackOff
#   - cloud-controller-manager … CrashLoopBackOff
#   - back-off … restarting failed container=cloud-node-manager
#   - back-off … restarting failed container=cloud-controller-manager
#   fix: >-
#     read the Pod's log with `kubectl logs --previous` in the workload cluster
package causes["cloud-provider-crashing"]

import data.diagnosis

findings contains {
	"object": pod.id,
	"message": sprintf("The cloud provider's Pod %s is in %s, so Nodes are not initialised.", [pod.name, reason]),
	"evidence": [sprintf(
		"container %s on %s has restarted %v times, with the image %s",
		[container.name, pod.spec.nodeName, restarts, object.get(container, "image", "that it names")],
	)],
	"fix": sprintf(look(reason), [pod.namespace, pod.name]),
	"wait": diagnosis.wait("the cloud provider to start", failing_for(pod, container), diagnosis.limits.addon),
} if {
	some pod in diagnosis.of_kind({"Pod"})
	regex.match(`cloud-(node|controller)-manager`, pod.name)
	some list in ["containerStatuses", "initContainerStatuses"]
	some container in pod.status[list]
	restarts := object.get(container, "restartCount", 0)
	reason := trouble(container)
}

trouble(container) := container.state.waiting.reason if {
	container.state.waiting.reason in {"CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull", "CreateContainerConfigError"}
} else := "CrashLoopBackOff" if {
	container.state.terminated.exitCode != 0
	container.restartCount >= 5
}

# A Pod without a probe is Ready for a moment at each restart.
failing_for(pod, container) := pod.age if {
	container.restartCount >= 5
	loops(pod, container)
} else := pod.conditions.Ready.age if {
	pod.conditions.Ready.status == "False"
} else := pod.age

# Restarts add up over a Pod's life. In a loop they come at least once in the kubelet's longest back-off, five minutes.
loops(pod, container) if container.restartCount * 400 > pod.age

loops(_, container) if contains(container.state.waiting.message, "back-off 5m")

loops(_, container) if {
	last_crash := time.parse_rfc3339_ns(container.lastState.terminated.finishedAt)
	run := container.state.terminated
	time.parse_rfc3339_ns(run.startedAt) - last_crash > time.parse_duration_ns("4m")
	time.parse_rfc3339_ns(run.finishedAt) - last_crash < time.parse_duration_ns("10m")
}

look("CrashLoopBackOff") := "in the workload cluster: kubectl logs --previous -n %s %s"

look(reason) := "in the workload cluster: kubectl describe pod -n %s %s" if reason != "CrashLoopBackOff"
