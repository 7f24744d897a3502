# METADATA
# title: AKS does not support this node pool
# description: >-
#   Windows pools run neither on kubenet nor on the Cilium data plane. No pool may use a label under kubernetes.io/ or
#   kubernetes.azure.com/, and an embedded one, where CAPZ checks nothing, takes from 10 to 250 pods a node.
# related_resources:
# - https://github.com/MicrosoftDocs/azure-aks-docs/blob/main/articles/aks/configure-kubenet.md
# - https://github.com/MicrosoftDocs/azure-aks-docs/blob/main/articles/aks/azure-cni-powered-by-cilium.md
# - https://github.com/MicrosoftDocs/azure-aks-docs/blob/main/articles/aks/use-labels.md
# custom:
#   kinds: [AzureManagedMachinePool, AzureASOManagedMachinePool]
#   basis: likely
#   symptoms:
#   - Windows agent pools can only be added to AKS clusters using Azure-CNI
#   - AzureCNIOnlyForWindows
#   - NodeLabelKeyNotAllowed
#   fix: change the pool, or give the cluster the networkPlugin azure
package rules.aks["aks-pool-unsupported"]

import data.facts
import data.lib.aks

findings contains {
	"path": os.path,
	"message": sprintf("the cluster's %s is %s, on which AKS runs no Windows pool.", [name, value]),
	"fix": "use a cluster with the networkPlugin azure and the networkDataplane azure for Windows nodes",
} if {
	os := aks.pool_field(input.object, "osType")
	os.value == "Windows"
	some name, value in {"networkPlugin": "kubenet", "networkDataplane": "cilium"}
	aks.network_field(aks.control_plane, name).value == value
}

findings contains {
	"path": array.concat(labels.path, [key]),
	"message": sprintf("AKS reserves the label %s, so it will refuse the pool.", [key]),
	"fix": "use a domain of your own",
} if {
	labels := aks.pool_field(input.object, "nodeLabels")
	is_object(labels.value)
	some key, _ in labels.value
	regex.match(facts.aks.reserved_labels, key)

	# AKS writes this one into a Spot pool itself.
	key != "kubernetes.azure.com/scalesetpriority"
}

findings contains {
	"path": pods.path,
	"message": sprintf("maxPods is %d, and AKS takes from %d to %d.", [pods.value, least, most]),
	"fix": sprintf("use from %d to %d", [least, most]),
} if {
	input.object.kind == "AzureASOManagedMachinePool"
	pods := aks.pool_field(input.object, "maxPods")
	is_number(pods.value)
	[least, most] := facts.aks.max_pods
	pods.value != max({least, min({pods.value, most})})
}
