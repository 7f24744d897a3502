# METADATA
# title: Windows nodes lack Calico or kube-proxy
# description: >-
#   kubeadm's kube-proxy and Calico's node agent run on Linux only. Windows nodes need one of each of their own:
#   without Calico they stay NotReady, and without kube-proxy their pods reach no Service. Calico's operator
#   runs on Windows only when it is also given the service ranges and the API server's endpoint. The rule speaks only
#   where an add-on installs Calico. It is silent when an add-on might install anything, about a part that the
#   nodes' bootstrap mentions, and with the annotation capz-guard.dev/cni on the Cluster.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/windows.md
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/templates/addons/windows/calico/kube-proxy-windows.yaml
# - https://github.com/tigera/operator/blob/master/pkg/controller/installation/validation.go
# custom:
#   kinds: [AzureMachine, AzureMachineTemplate, AzureMachinePool]
#   basis: likely
#   symptoms:
#   - Windows nodes stay NotReady
#   - Windows pods cannot reach Services
#   - ServiceCIDRs must be provided when using Calico CNI on Windows
#   - does not have all required information for Calico Windows daemonset configuration
#   fix: add the missing part for Windows
package rules.addons["windows-networking"]

import data.lib
import data.lib.known

findings contains {
	"path": path,
	"message": "these are Windows nodes and no add-on runs Calico on Windows, so they will stay NotReady.",
	"fix": concat(" ", [
		"in Calico's values, set installation.calicoNetwork.windowsDataplane to HNS, installation.serviceCIDRs to the",
		"service ranges, and kubernetesServiceEndpoint to the API server's host and port",
	]),
} if {
	windows_with_calico
	not calico_on_windows
}

findings contains {
	"path": path,
	"message": "these are Windows nodes and no add-on runs kube-proxy on Windows, so their pods will reach no Service.",
	"fix": "add a ClusterResourceSet with CAPZ's templates/addons/windows/calico/kube-proxy-windows.yaml",
} if {
	windows_with_calico
	not kube_proxy_on_windows
}

findings contains {
	"path": path,
	"key": [addon.source.name, lacking],
	"message": sprintf(
		"%s %s turns on Calico for Windows without %s, so the operator will refuse the whole Installation.",
		[addon.source.kind, addon.source.name, concat(".", lacking)],
	),
	"fix": advice,
} if {
	lib.vm.value.osDisk.osType == "Windows"
	lib.groups[0]
	some addon in input.addons
	addon.chart == "tigera-operator"
	known.chart_value(addon, dataplane, "Disabled") == "HNS"
	some [lacking, advice] in needs
	known.chart_value(addon, lacking, "") in {"", []}
	not supplied_otherwise(addon, lacking[0])
}

needs := [
	[["installation", "serviceCIDRs"], "set installation.serviceCIDRs to the Cluster's service ranges, which are [10.96.0.0/12] by default"],
	[["kubernetesServiceEndpoint", "host"], "set kubernetesServiceEndpoint's host and port to the Cluster's spec.controlPlaneEndpoint"],
]

supplied_otherwise(addon, "installation") if known.get(addon.values, ["installation", "cni", "type"], "Calico") != "Calico"

# The endpoint is a ConfigMap, which a manifest may bring.
supplied_otherwise(_, "kubernetesServiceEndpoint") if lib.addons_unknown

path := array.concat(lib.vm.path, ["osDisk", "osType"])

windows_with_calico if {
	lib.vm.value.osDisk.osType == "Windows"
	lib.groups[0]
	not lib.cni_annotated
	not lib.addons_unknown
	some addon in input.addons
	lib.installs(addon, `calico|tigera`)
}

calico_on_windows if {
	some addon in input.addons
	"installation" in object.keys(addon.values)
	not known.chart_value(addon, dataplane, "Disabled") == "Disabled"
} else if {
	some addon in input.addons
	addon.chart == "tigera-operator"
	not addon.valuesComplete
} else if {
	some image in windows_images
	contains(image, "calico")
	not contains(image, "kube-proxy") # its tag names the CNI that it is built for
} else if {
	in_bootstrap("calico")
}

dataplane := ["installation", "calicoNetwork", "windowsDataplane"]

kube_proxy_on_windows if {
	some image in windows_images
	contains(image, "kube-proxy")
} else if {
	in_bootstrap("kube-proxy")
}

windows_images contains image if {
	some addon in input.addons
	some workload in addon.workloads
	workload.os == "windows"
	some image in workload.images
}

in_bootstrap(word) if {
	some group in lib.groups
	contains(lower(lib.bootstrap_text(lib.bootstrap_spec(group.bootstrap))), word)
}
