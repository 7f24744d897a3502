# METADATA
# title: The Kubernetes version is lowered, or skips a minor version
# description: >-
#   A control plane moves up one minor version at a time, and never down. The webhooks accept some other steps, and the
#   upgrade then fails or stalls. This only warns, since the earlier version may never have been reached, as when a
#   failed upgrade is taken back, and AKS may have upgraded the cluster by itself.
# related_resources:
# - https://kubernetes.io/releases/version-skew-policy/
# - https://github.com/kubernetes-sigs/cluster-api/issues/2578
# custom:
#   kinds:
#   - KubeadmControlPlane
#   - RKE2ControlPlane
#   - KThreesControlPlane
#   - AzureManagedControlPlane
#   - AzureASOManagedControlPlane
#   - MachinePool
#   basis: likely
#   operations: [UPDATE]
#   symptoms:
#   - is not allowed. Available upgrades
#   - cannot be downgraded
#   fix: go up one minor version in each change
package rules.changes["version-step"]

import data.lib
import data.lib.aso

findings contains {
	"path": to.path,
	"message": $"the version goes down from {from.value} to {to.value}, which {platform} does not support.",
	"fix": $"keep {from.value}, unless that upgrade never began",
} if {
	lowered
}

# A class takes its control plane through each step, and Cluster API refuses a skip for kubeadm's.
findings contains {
	"path": to.path,
	"message": $"the version skips from {from.value} to {to.value}, and {platform} upgrades one minor version at a time.",
	"fix": $"upgrade to 1.{old[1] + 1} first, in a change of its own",
} if {
	new[1] > old[1] + 1
	not input.object.kind in {"MachinePool", "KubeadmControlPlane"}
	not lib.rendered
}

# Other workers are replaced, and so can have any version within the skew.
lowered if {
	new[1] < old[1]
	input.object.kind != "MachinePool"
}

lowered if {
	platform == "AKS"
	count(new) == count(old)
	new < old
}

lowered if {
	platform == "AKS"
	new[1] < old[1]
}

from := version_of(input.request.oldObject)

to := version_of(input.object)

old := lib.version_numbers(from.value)

new := lib.version_numbers(to.value)

version_of(obj) := lib.version(obj) if {
	lib.version(obj)
} else := lib.child(aso.managed_cluster(obj), ["spec", "kubernetesVersion"])

default platform := "Kubernetes"

platform := "AKS" if startswith(input.object.kind, "Azure")

platform := "AKS" if lib.infrastructure_ref(input.object).value.kind in {"AzureManagedMachinePool", "AzureASOManagedMachinePool"}
