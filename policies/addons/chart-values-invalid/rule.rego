# METADATA
# title: The values template of a HelmChartProxy does not work
# description: >-
#   The Helm add-on provider runs valuesTemplate as a Go template for each Cluster, and installs nothing if it does not
#   parse. The template has Sprig's functions but not Helm's own, such as toYaml. It sees the objects as they are
#   written, so a Go field name, as in .Cluster.Spec, has no value. A function or a field only warns. The rule judges the
#   Clusters that the add-on selects, and is silent about a template with a variable inside `{{ }}`.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-addon-provider-helm/blob/v0.6.4/internal/value_substitutions.go
# custom:
#   kinds: [Cluster]
#   basis: related
#   symptoms:
#   - ValueParsingFailed
#   - failed to parse values on cluster
#   - index of untyped nil
#   fix: "correct valuesTemplate: each `{{` needs its `}}`, and each if, range and with its `{{ end }}`"
package rules.addons["chart-values-invalid"]

findings contains object.union(
	{
		"path": ["metadata", "labels"],
		"key": addon.source.name,
		"message": $"the valuesTemplate of HelmChartProxy {addon.source.name} does not parse ({error}), so the chart is not installed.",
	},
	particulars(error),
) if {
	some addon in input.addons
	error := addon.valuesError
}

findings contains {
	"path": ["metadata", "labels"],
	"basis": "likely",
	"message": $"the valuesTemplate of HelmChartProxy {addon.source.name} reads {read}, which has no value, so the install fails or lacks it.",
	"fix": "spell each field as a manifest does, as in .Cluster.metadata.name or .Cluster.spec.clusterNetwork.pods.cidrBlocks",
} if {
	some addon in input.addons
	some read in addon.valuesReads
	not startswith(read, ".Cluster.metadata.name") # the usual ones, without the cost of a pattern
	not startswith(read, ".Cluster.spec.clusterNetwork.pods.cidrBlocks")
	regex.match(`^\.(Cluster|ControlPlane|InfraCluster)\.((metadata|spec|status)\.|spec\.clusterNetwork\.(\w+\.)?)?[A-Z]`, read)
	addon.source.kind == "HelmChartProxy"
}

# A later provider may have more functions.
particulars(error) := {"basis": "likely", "fix": "use one of Sprig's functions, such as toJson for toYaml, or correct the name"} if {
	endswith(error, "not defined")
} else := {"fix": "in that valuesTemplate, put what is meant for the chart's own templates inside {{` and `}}, or define the variable"} if {
	contains(error, "undefined variable")
} else := {}
