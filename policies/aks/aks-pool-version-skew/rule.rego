# METADATA
# title: Node pool's version does not fit the AKS control plane
# description: >-
#   A node pool may not be newer than its control plane, nor more than three minor versions older. Only the parts that
#   both versions give are compared, and a control plane that AKS has upgraded by itself counts at its new version.
#   Where no status shows that version, as in files, a pool that an upgrade channel may have caught up with only warns.
#   The rule is silent when either version is unset.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/managedcontrolplane.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/managedmachinepool.go
# custom:
#   kinds: [MachinePool]
#   basis: related
#   symptoms:
#   - MachinePool version cannot be greater than the AzureManagedControlPlane version
#   - NodePoolMcVersionIncompatible
#   fix: upgrade the control plane first, and keep its pools within three minor versions of it
package rules.aks["aks-pool-version-skew"]

import data.lib
import data.lib.aks
import data.lib.aso
import data.lib.known

path := ["spec", "template", "spec", "version"]

findings contains object.union({"path": path, "key": "newer"}, newer) if {
	shared := min({count(pool_version), count(plane_version)})
	array.slice(pool_version, 0, shared) > array.slice(plane_version, 0, shared)
}

findings contains {
	"path": path,
	"key": "older",
	"message": sprintf(
		"the pool's version, %s, is more than three minor versions below the control plane's, %s, which AKS refuses.",
		texts,
	),
	"fix": sprintf("upgrade the pool to at least %d.%d", [plane_version[0], plane_version[1] - 3]),
} if {
	plane_version[1] - pool_version[1] > 3

	# CAPZ raises a pool to this version by itself.
	object.get(aks.control_plane, ["status", "autoUpgradeVersion"], "") == ""
}

newer := {
	"basis": "likely",
	"message": sprintf("the pool's version, %s, is above the control plane's, %s, which AKS refuses unless it has upgraded that.", texts),
	"fix": sprintf("set the control plane's version to the one that it runs, or the pool's to %s", [texts[1]]),
} if {
	count(reported) == 0
	some name in channels
	may_reach_the_pool(name)
} else := {
	"message": sprintf("the pool's version, %s, is above the control plane's, %s, which AKS refuses.", texts),
	"fix": sprintf("upgrade the control plane first, or set the pool's version to %s", [texts[1]]),
}

# Null stands for a channel that is not known.
channels contains channel(aks.control_plane)

channels contains channel(aso.managed_cluster(aks.control_plane).value)

channels contains null if patched(aks.control_plane, "upgradeChannel")

channel(holder) := name if {
	name := known.get(holder, ["spec", "autoUpgradeProfile", "upgradeChannel"], "none")
} else := null

may_reach_the_pool(name) if name in {"stable", "rapid", null}

may_reach_the_pool("patch") if pool_version[1] == plane_version[1]

texts := [text(pool_version), text(plane_version)]

pool_version := lib.version_numbers(first_set([known.get(input.object, path, ""), embedded])) if {
	some group in input.groups
	embedded := aks.pool_field(group.infrastructure, "orchestratorVersion").value
	embedded != null
}

plane_version := max({declared} | reported) if {
	plane := aks.control_plane
	not patched(plane, "kubernetesVersion")
	embedded := [version | version := aso.managed_cluster(plane).value.spec.kubernetesVersion]
	declared := lib.version_numbers(first_set(array.concat([known.get(plane, ["spec", "version"], "")], embedded)))
}

reported contains version if {
	some name in ["autoUpgradeVersion", "version"]
	version := lib.version_numbers(aks.control_plane.status[name])
}

patched(plane, field) if contains(json.marshal(plane.spec.asoManagedClusterPatches), field)

first_set(versions) := [version | some version in versions; version != ""][0]

text(version) := concat(".", [format_int(part, 10) | some part in version])
