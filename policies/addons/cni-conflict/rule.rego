# METADATA
# title: RKE2 and an add-on each install a CNI
# description: >-
#   RKE2 installs Canal unless its serverConfig.cni names another or is `none`. A CNI from an add-on then runs beside it,
#   and the two overwrite each other's configuration and routes. The rule is silent when RKE2's files or commands mention
#   the CNI.
# related_resources:
# - https://github.com/rancher/cluster-api-provider-rke2/blob/v0.25.0/pkg/rke2/config.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/templates/test/ci/cluster-template-prow-clusterclass-ci-rke2.yaml
# custom:
#   kinds: [Cluster]
#   basis: likely
#   symptoms:
#   - rke2-canal runs beside another CNI
#   fix: "set the RKE2ControlPlane's serverConfig.cni to none, or keep the add-on from selecting this Cluster"
package rules.addons["cni-conflict"]

import data.lib
import data.lib.known

findings contains {
	"path": ["spec", "controlPlaneRef"],
	"message": sprintf("%s %s installs a CNI, and so does RKE2, so pods may get no working network.", [addon.source.kind, addon.source.name]),
} if {
	some plane in input.cluster.RKE2ControlPlane
	known.get(plane, ["spec", "serverConfig", "cni"], "canal") != "none"
	some addon in input.addons
	lib.is_cni(addon)
	not regex.match(`\bcni\W+none|rke2-canal`, lib.bootstrap_text({"value": plane.spec}))
}
