# METADATA
# title: Kubernetes no longer has this flag
# description: >-
#   A component that is given a flag it does not know exits at once. Older CAPZ templates set several that have
#   since gone: the API server's `cloud-provider` and `cloud-config` (from 1.33), and the kubelet's
#   `azure-container-registry-config` (1.30), `cloud-config` (1.34) and `pod-infra-container-image` (1.35). The
#   controller manager keeps both cloud flags. The rule also knows the other flags that the kubelet and the control plane
#   lost from 1.24 to 1.36, and a name that is written with its dashes. Only the first node of a cluster reads
#   initConfiguration, so an update gets just a warning for a flag there, and a worker none.
# related_resources:
# - https://github.com/kubernetes/kubernetes/pull/130161
# - https://github.com/kubernetes/kubernetes/pull/130162
# - https://github.com/kubernetes/kubernetes/pull/133779
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5956
# custom:
#   kinds: [KubeadmControlPlane, KubeadmConfigTemplate, KubeadmConfig]
#   basis: certain
#   symptoms: ["unknown flag: --cloud-provider", "unknown flag: --cloud-config",
#     unknown flag, failed to parse kubelet flag, bad flag syntax]
#   fix: remove the flag
package rules.bootstrap["removed-k8s-flag"]

import data.facts
import data.lib
import data.lib.kubeadm

findings contains {
	"path": arg.entry,
	"basis": kubeadm.basis(flags.section),
	"message": sprintf(
		"%s gives %s the flag --%s, which Kubernetes 1.%d removed, so it will not start.",
		[flags.section, flags.component, arg.name, removed],
	),
	"fix": sprintf("remove %s from the arguments", [arg.name]),
	"rewrite": kubeadm.removal(arg.entry),
} if {
	has_old_flag
	some flags in kubeadm.flags
	some arg in flags.args
	removed := facts.flags.removed[flags.component][arg.name]
	some version in lib.group_versions
	lib.minor(version) >= removed
}

findings contains {
	"path": arg.entry,
	"basis": basis,
	"message": sprintf("%s names the argument %q. kubeadm adds the dashes itself, so %s will not start.", [
		flags.section, arg.name,
		flags.component,
	]),
	"fix": sprintf("name it %s", [trim_left(arg.name, "-")]),
} if {
	some name in kubeadm.names
	is_string(name)
	startswith(name, "-")
	some flags in kubeadm.flags
	some arg in flags.args
	arg.name == name
	basis := replace(kubeadm.basis(flags.section), "related", "certain") # it holds at any version
}

# A cheap first look, which spares most bootstraps the paths of all their flags.
has_old_flag if {
	some section in ["initConfiguration", "joinConfiguration"]
	names_one(lib.bootstrap.value[section].nodeRegistration.kubeletExtraArgs, facts.flags.removed.kubelet)
}

has_old_flag if names_one(components.apiServer.extraArgs, facts.flags.removed["kube-apiserver"])

has_old_flag if names_one(components.controllerManager.extraArgs, facts.flags.removed["kube-controller-manager"])

has_old_flag if names_one(components.scheduler.extraArgs, facts.flags.removed["kube-scheduler"])

components := input.object.spec.kubeadmConfigSpec.clusterConfiguration

names_one(args, table) if table[args[_].name]

names_one(args, table) if {
	some name, _ in args
	table[name]
}
