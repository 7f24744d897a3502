# METADATA
# title: The CNI label selects no add-on
# description: >-
#   The Cluster has a label that names a CNI, but no add-on that installs one selects it, so no node will become
#   Ready. Add-ons select only Clusters of their own namespace. The rule is silent with the annotation
#   capz-guard.dev/cni, and whenever cni-missing would be for another reason than the label.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2722
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/addons.md
# custom:
#   kinds: [Cluster]
#   basis: absent
#   symptoms:
#   - cni plugin not initialized
#   fix: correct the label, or apply the add-on in the Cluster's namespace
package rules.addons["cni-label-unmatched"]

import data.lib

findings contains {
	"path": ["metadata", "labels", key],
	"key": label,
	"message": sprintf("no add-on that installs a CNI selects the label %s, so no node will become Ready.", [label]),
	"fix": fix,
	"awaits": true,
} if {
	not lib.cni_addon
	lib.self_managed
	not lib.cni_annotated
	key := min(object.keys(lib.cni_labels))
	not lib.cni_provided
	label := sprintf("%s=%v", [key, lib.cni_labels[key]])
}

near := [miss | some miss in input.nearMisses; lib.is_cni(miss.addon)]

offers contains sprintf("%s (for %s/%s)", [wanted, miss.addon.source.kind, miss.addon.source.name]) if {
	some miss in near
	wanted := concat(",", [sprintf("%s=%s", [key, value]) | some key, value in miss.labels])
	wanted != ""
}

default fix := "apply the add-on in this namespace, or, if you install the CNI another way, annotate `capz-guard.dev/cni: manual`"

fix := sprintf("label the Cluster %s, or apply the add-on that this label is meant for", [listed]) if {
	count(offers) > 0
	listed := concat(" or ", array.slice(sort(offers), 0, 3))
} else := "an add-on in another namespace selects this label: apply it in the Cluster's namespace too" if {
	near[_].otherNamespace
}
