# METADATA
# title: The change uninstalls a chart
# description: >-
#   For another chartName, repoURL, releaseName or namespace, the Helm add-on provider uninstalls the release from every
#   cluster that it selects, and then installs it anew. For a CNI that takes the pods' network away, and CRDs that stay
#   behind can block the new install. A new repoURL only warns, since the old one may never have worked.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-addon-provider-helm/issues/197
# custom:
#   kinds: [HelmChartProxy]
#   basis: likely
#   operations: [UPDATE]
#   symptoms:
#   - successfully deleted, preparing to reinstall
#   fix: keep the field. To move a release, add a second HelmChartProxy and move the clusters to it one at a time
package rules.changes["chart-reinstalled"]

import data.lib
import data.lib.known

findings contains {
	"path": ["spec", name],
	"basis": basis(name),
	"message": $"{name} changes, so {what} is uninstalled from each cluster that has it, and installed anew.",
} if {
	object.get(input.object.spec, "reconcileStrategy", "") != "InstallOnce"
	some name, fallback in {"chartName": "", "repoURL": "", "releaseName": "", "namespace": "default"}
	known.get(input.request.oldObject, ["spec", name], fallback) != known.get(input.object, ["spec", name], fallback)
}

cni if lib.is_cni({"chart": input.request.oldObject.spec.chartName})

default what := "the release"

what := "the CNI, and with it the pods' network," if cni

basis(name) := "related" if {
	cni
	name != "repoURL"
} else := "likely"
