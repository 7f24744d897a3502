# METADATA
# title: The cloud provider is not `external`
# description: >-
#   Kubernetes 1.30 dropped the built-in Azure provider, so a kubelet or controller manager that asks for it
#   exits. A kubelet with no `cloud-provider` at all starts, but its Node gets no provider ID, which Cluster API
#   needs to match it to its Machine. That is a warning, and is silent with a `provider-id` argument, or when the
#   bootstrap's files or commands mention either setting. RKE2 warns too unless its cloudProviderName is `external`,
#   since its own cloud controller gives Nodes provider IDs that are not Azure's.
# related_resources:
# - https://github.com/kubernetes/kubernetes/pull/117503
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/templates/cluster-template.yaml
# custom:
#   kinds: [KubeadmControlPlane, KubeadmConfigTemplate, KubeadmConfig, RKE2ControlPlane]
#   basis: certain
#   symptoms: [built-in cloud providers are disabled, Machines stay Provisioned]
#   fix: set cloud-provider to `external`, and install the cloud-provider-azure chart
package rules.bootstrap["cloud-provider-not-external"]

import data.facts
import data.lib
import data.lib.known
import data.lib.kubeadm

findings contains {
	"path": arg.path,
	"basis": kubeadm.basis(flags.section),
	"message": sprintf(
		"%s gives %s the cloud provider %q, but from Kubernetes 1.%d it starts only with `external`.",
		[flags.section, flags.component, arg.value, facts.flags.external_only],
	),
	"rewrite": [{"op": "replace", "path": lib.pointer(arg.path), "value": "external"}],
} if {
	not all_external
	some flags in kubeadm.flags
	flags.component in {"kubelet", "kube-controller-manager"}
	some arg in flags.args
	arg.name == "cloud-provider"
	not arg.value in {"external", "", null}
	not lib.replaced_at_boot(lib.bootstrap, arg.value)
	some version in lib.group_versions
	lib.minor(version) >= facts.flags.external_only
}

findings contains {
	"path": array.concat(lib.bootstrap.path, [without[0], "nodeRegistration", "kubeletExtraArgs"]),
	"key": "none",
	"basis": "likely",
	"message": sprintf(
		"the kubelet has no cloud-provider in %s, so its Node will get no provider ID and its Machine will never run.",
		[concat(" or ", without)],
	),
	"fix": "add cloud-provider with the value `external` to kubeletExtraArgs, and install the cloud-provider-azure chart",
} if {
	not all_external
	without[0]
	lib.groups[0]
	not regex.match(`(?i)cloud-provider|provider-?id`, lib.bootstrap_text(lib.bootstrap))
}

findings contains {
	"path": ["spec", "serverConfig", "cloudProviderName"],
	"basis": "likely",
	"message": "RKE2's cloud provider is not `external`, so its Nodes will get no Azure provider ID and their Machines will never run.",
	"fix": "set serverConfig.cloudProviderName to `external`, and install the cloud-provider-azure chart",
} if {
	input.object.kind == "RKE2ControlPlane"
	known.get(input.object, ["spec", "serverConfig", "cloudProviderName"], "") != "external"
	lib.groups[0]
	settings := object.filter(input.object.spec, ["agentConfig", "files", "preRKE2Commands", "postRKE2Commands"])
	not regex.match(`(?i)cloud-provider|provider-?id`, sprintf("%v", [settings]))
}

# The usual case, told apart cheaply.
all_external if {
	spec := input.object.spec.kubeadmConfigSpec
	external(spec.initConfiguration.nodeRegistration.kubeletExtraArgs)
	external(spec.joinConfiguration.nodeRegistration.kubeletExtraArgs)
	external(object.get(spec, ["clusterConfiguration", "controllerManager", "extraArgs"], {"cloud-provider": "external"}))
}

all_external if external(input.object.spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs)

all_external if external(input.object.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs)

external(args) if args["cloud-provider"] == "external"

external(args) if {"name": "cloud-provider", "value": "external"} in args

without := [flags.section |
	some flags in kubeadm.flags
	flags.component == "kubelet"
	not identified(flags.args)
	kubeadm.kubelet_names_known(lib.bootstrap, flags.section)
]

identified(args) if {
	some arg in args
	arg.name in {"cloud-provider", "provider-id"}
	arg.value != ""
}
