# METADATA
# title: Variable was never substituted
# description: >-
#   A template that is applied without clusterctl keeps its ${VARIABLES}, and most fields accept them and pass them on
#   to Azure. Text that a shell or another engine expands is left alone: bootstraps, VM and AKS extensions, class
#   patches, annotations, and embedded ASO resources other than clusters, pools, groups and networks. A topology's
#   variables are judged where the class puts them. In a tag a variable does no harm, and only warns. Under --template
#   the rule is silent.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/api/v1beta1/types_class.go
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/cmd/clusterctl/client/yamlprocessor/simple_processor.go
# custom:
#   needs: variable
#   kinds:
#   - Cluster
#   - MachineDeployment
#   - MachinePool
#   - AzureCluster
#   - AzureClusterIdentity
#   - AzureMachine
#   - AzureMachineTemplate
#   - AzureMachinePool
#   - AzureManagedCluster
#   - AzureManagedControlPlane
#   - AzureManagedMachinePool
#   - AzureASOManagedCluster
#   - AzureASOManagedControlPlane
#   - AzureASOManagedMachinePool
#   basis: certain
#   symptoms:
#   - an error from Azure that quotes a ${VARIABLE}
#   fix: render the file with `clusterctl generate yaml`, or check it with --env, --var or --template
package rules.references["unsubstituted-variable"]

import data.lib.aso

findings contains {
	"path": array.concat(["spec"], path),
	"basis": basis(path),
	"key": value,
	"message": sprintf("%s holds the variable %s, which nothing will replace.", [name, variable]),
} if {
	walk(input.object.spec, [path, value]) # regal ignore:function-arg-return
	is_string(value)
	not contains(value, "\n")
	variable := regex.find_n(`\$\{[A-Za-z_]\w*([^\w}][^}]*)?\}+`, value, 1)[0]
	not left_alone(path)
	name := array.reverse([segment | some segment in path; is_string(segment)])[0]
}

basis(path) := "likely" if {
	some segment in path
	segment in {"additionalTags", "tags"}
} else := "certain"

left_alone(path) if {
	some segment in path
	segment in {
		"vmExtensions", "configurationSettings", "operatorSpec", "variables", "annotations",
		"labels", "matchLabels", "matchExpressions",
	}
}

# subscription-id-malformed reports it.
left_alone(["subscriptionID"])

left_alone(path) if {
	path[0] == "resources"
	not plain_resource(input.object.spec.resources[path[1]])
}

plain_resource(resource) if {
	aso.group(resource) in {"containerservice.azure.com", "resources.azure.com", "network.azure.com"}
}
