# METADATA
# title: The Nodes have no working CNI
# description: >-
#   A Node has been not Ready for ten minutes for want of a network plugin. A machine pool counts only Ready Nodes,
#   so it shows this as Updating, or as waiting for a providerID.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2722
# custom:
#   stage: cni
#   order: 340
#   rules: [cni-missing, cni-label-unmatched, aks-byo-cni-missing, windows-networking, pod-cidr-missing]
#   symptoms:
#   - NetworkPluginNotReady
#   - cni plugin not initialized
#   - ScaleSetScalingUp
#   fix: >-
#     install a CNI, such as Calico or Cilium; `capz-guard fix --cni` writes the add-on
package causes["cni-not-ready"]

import data.diagnosis

findings contains object.union(advice(m), {"signal": condition, "wait": wait}) if {
	some m in diagnosis.machines
	condition := diagnosis.unready(m)
	diagnosis.lacks_cni(condition)
	wait := diagnosis.wait("a CNI", condition.age, diagnosis.limits.addon)
}

failing_on[pod.spec.nodeName] contains pod if {
	some pod in diagnosis.of_kind({"Pod"})
	regex.match(data.facts.addons.cni, pod.name)
	pod.conditions.Ready.status == "False"
}

advice(m) := {
	"message": sprintf("The Node is not Ready, because the CNI's Pod %s does not run.", [pod.name]),
	"fix": sprintf("in the workload cluster: kubectl describe pod -n %s %s", [pod.namespace, pod.name]),
} if {
	pod := min(failing_on[m.node.name])
} else := {"message": "The Node is not Ready, because it has no CNI."}
