# METADATA
# title: The CNI or the cloud provider cannot be installed
# description: >-
#   A Helm release fails or stays pending, its values cannot be rendered, or a ClusterResourceSet cannot be applied.
#   Installing gets ten minutes from when the API server first answered, or, once a Node works, from when the add-on
#   began to fail. Any other add-on that fails is a note, since the cluster comes up without it.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-addon-provider-helm/blob/main/controllers/helmreleaseproxy/helmreleaseproxy_controller.go
# custom:
#   stage: add-ons
#   order: 310
#   explains: [cloud-provider-crashing, cloud-provider-missing, cni-not-ready, node-not-joined]
#   rules: [ccm-chart-values, ccm-chart-version]
#   symptoms:
#   - HelmInstallOrUpgradeFailed
#   - HelmReleasePending
#   - ValueParsingFailed
#   - is not a valid chart repository or cannot be reached
#   fix: >-
#     mend what the error names: the repository, the chart's version, its values, or the resources of the set
package causes["addon-install-failed"]

import data.diagnosis

findings contains finding(o, condition, installing(o, condition)) if {
	some o in diagnosis.of_kind({"HelmReleaseProxy"})
	condition := o.conditions.HelmReleaseReady
	condition.status != "True"
	condition.reason in {"HelmInstallOrUpgradeFailed", "HelmReleasePending", "HelmReleaseGetFailed"}
}

findings contains finding(o, condition, wait) if {
	some o in diagnosis.of_kind({"HelmChartProxy"})
	some condition in o.conditions
	condition.reason == "ValueParsingFailed"
	not released(o)

	# The values may read objects that an apply has yet to bring.
	wait := diagnosis.wait("the add-on's values", diagnosis.cluster.age, diagnosis.limits.touch)
}

findings contains finding(o, condition, installing(o, o.conditions.ResourcesApplied)) if {
	some o in diagnosis.of_kind({"ClusterResourceSet"})
	o.conditions.ResourcesApplied.status == "False"
	not applied(o)
	condition := array.reverse(diagnosis.versions(o.conditions.ResourcesApplied))[0]
}

# An add-on serves many clusters, and its condition may be about another.
released(proxy) if {
	some release in diagnosis.of_kind({"HelmReleaseProxy"})
	proxy.id in release.parents
	release.conditions.HelmReleaseReady.status == "True"
}

applied(resource_set) if {
	some o in diagnosis.of_kind({"ClusterResourceSetBinding"})
	some binding in o.spec.bindings
	binding.clusterResourceSetName == resource_set.name
	count([resource | some resource in binding.resources; resource.applied]) >= count(resource_set.spec.resources)
}

applied(resource_set) if {
	count(diagnosis.of_kind({"ClusterResourceSetBinding"})) == 0
	essential(resource_set)
	diagnosis.any_joined
	count([m | some m in diagnosis.machines; not works(m)]) == 0
}

works(m) if {
	diagnosis.joined(m)
	not diagnosis.unready(m)
}

essential(o) if {
	some name in names(o)
	some pattern in [data.facts.addons.cni, data.facts.addons.cni_label, data.facts.addons.ccm, `\bccm\b|cloud-(node|controller)-manager`]
	regex.match(pattern, name)
}

names(o) := [o.spec.chartName] if {
	o.spec.chartName
} else := array.concat([o.name], [resource.name | some resource in o.spec.resources])

installing(o, condition) := diagnosis.wait("the add-on to be installed", age, diagnosis.limits.addon) if {
	age := min({o.age, diagnosis.initialized_for} | {condition.age | upgrading(condition)})
}

# Each try of a first install restarts the condition's age, which so counts only for a later change.
upgrading(_) if some_machine_works

upgrading(condition) if {
	count(diagnosis.machines) == 0
	condition.reason == "HelmReleasePending"
}

some_machine_works if {
	some m in diagnosis.machines
	works(m)
}

finding(o, condition, wait) := {
	"signal": condition,
	"message": sprintf("The add-on %s cannot be installed.", [names(o)[0]]),
	"note": count([true | essential(o)]) == 0,
	"wait": wait,
}
