# METADATA
# title: The cloud provider chart is too old
# description: >-
#   The cloud-provider-azure chart picks its images from a table of Kubernetes versions, so a chart that is older
#   than the control plane renders none, unless both the controller manager and the node manager have an imageTag.
#   On Windows, the node manager of charts before 1.26.4 is no HostProcess
#   pod, and until 1.27.7 its start script rewrites its own kubeconfig; that is a warning, since the report of
#   its crash loop has no established cause. A chart after 1.36.0 only warns too, since it may pick its images
#   another way. The rule is silent for a chart with no version or with a range, and cannot see a chart that is
#   installed by hand.
# related_resources:
# - https://github.com/kubernetes-sigs/cloud-provider-azure/issues/1807
# - https://github.com/kubernetes-sigs/cloud-provider-azure/issues/3862
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2591
# - https://github.com/kubernetes-sigs/cloud-provider-azure/tree/master/helm/repo
# custom:
#   kinds: [Cluster]
#   basis: related
#   symptoms:
#   - "containers[0].image: Required value"
#   - you must use a supported version of Kubernetes or provide cloudControllerManager.imageRepository
#   - cloud-node-manager-windows CrashLoopBackOff
#   - unable to read certificate-authority
#   fix: raise the chart's version, or remove it so that the newest is installed
package rules.addons["ccm-chart-version"]

import data.facts
import data.lib
import data.lib.known

findings contains {
	"path": ["metadata", "labels"],
	"key": ["image", addon.source.name],
	"basis": image_basis(chart),
	"message": sprintf(
		"%s %s pins the cloud provider's chart to %s, which has no image for Kubernetes 1.%d, so it cannot be installed.",
		[addon.source.kind, addon.source.name, addon.version, minor],
	),
	"fix": sprintf("raise the chart's version to the newest 1.%d release, or remove the version", [minor]),
} if {
	some [addon, chart] in pinned
	some group in lib.groups
	lib.is_control_plane(group.owner)
	minor := lib.minor(lib.version(group.owner).value)
	object.get(facts.ccm.last_minor, sprintf("%d.%d.%d", chart), chart[1]) < minor
	some part in ["cloudControllerManager", "cloudNodeManager"]
	known.chart_value(addon, [part, "imageTag"], "") == ""
	known.chart_value(addon, [part, "enabled"], true)
}

findings contains {
	"path": ["metadata", "labels"],
	"key": ["windows", addon.source.name],
	"basis": "likely",
	"message": sprintf(
		"%s %s pins the cloud provider's chart to %s, whose node manager can crash-loop on this cluster's Windows nodes.",
		[addon.source.kind, addon.source.name, addon.version],
	),
	"fix": sprintf("raise the chart's version to %s or later, or remove the version", [facts.ccm.windows_fixed]),
} if {
	some [addon, chart] in pinned
	chart < lib.version_numbers(facts.ccm.windows_fixed)
	known.chart_value(addon, ["cloudNodeManager", "enabled"], true)
	some group in lib.groups
	lib.vm_spec(group.infrastructure).value.osDisk.osType == "Windows"
}

image_basis(chart) := "likely" if {
	chart > lib.version_numbers(facts.ccm.newest)
} else := "related"

pinned := [[addon, lib.version_numbers(addon.version)] |
	some addon in input.addons
	addon.chart == facts.ccm.chart
	regex.match(`^v?1\.\d+\.\d+(\+[\w.]+)?$`, addon.version)
]
