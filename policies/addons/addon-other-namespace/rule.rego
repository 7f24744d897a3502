# METADATA
# title: An add-on is in another namespace than the Cluster that it is for
# description: >-
#   A HelmChartProxy, a ClusterResourceSet and a Sveltos Profile select only Clusters of their own namespace, and say
#   nothing when they find none. The rule speaks where one selects none there, would select this Cluster, and installs
#   something that the Cluster does not get otherwise. It judges files only, since an admission must not tell of other
#   namespaces. A CNI is for cni-label-unmatched.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-addon-provider-helm/issues/398
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/clusterresourceset/clusterresourceset_controller.go
# custom:
#   kinds: [Cluster]
#   basis: likely
#   symptoms:
#   - no HelmReleaseProxy is created
#   - matchingClusters is empty
#   fix: "move the add-on to the Cluster's namespace"
package rules.addons["addon-other-namespace"]

import data.lib

findings contains {
	"path": ["metadata", "labels"],
	"message": sprintf(
		"%s %s would select this Cluster, but it is in the namespace %s, where it selects none, so it installs nothing.",
		[stray.addon.source.kind, stray.addon.source.name, stray.namespace],
	),
} if {
	input.strayAddons
	not input.request
	some stray in input.strayAddons
	not lib.is_cni(stray.addon)
	not served(stray.addon)
}

served(stray) if {
	some addon in input.addons
	addon.source == stray.source
} else if {
	some addon in input.addons
	addon.chart == stray.chart
}
