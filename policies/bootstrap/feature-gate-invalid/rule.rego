# METADATA
# title: Kubernetes will refuse this feature gate
# description: >-
#   A component exits on a feature gate that it does not know, and on one that is set against the value that it is locked
#   to. Gates go a few releases after they become stable, so an upgrade is when this strikes. kubeadm is as strict about
#   its own, under clusterConfiguration.featureGates. The table spans Kubernetes 1.23 to 1.36. A name that it lacks, or
#   has only for later versions, warns. The rule is silent for a component with `emulated-version` and for a
#   placeholder that the machine's commands replace, and cannot see gates in a kubelet's configuration file.
# related_resources:
# - https://github.com/kubernetes/kubernetes/blob/v1.34.1/pkg/features/kube_features.go
# - https://github.com/kubernetes/kubernetes/blob/v1.34.1/cmd/kubeadm/app/features/features.go
# - https://github.com/kubernetes-sigs/cloud-provider-azure/pull/9309
# custom:
#   kinds: [KubeadmControlPlane, KubeadmConfigTemplate, KubeadmConfig]
#   basis: certain
#   symptoms:
#   - unrecognized feature gate
#   - feature is locked to
#   - is not a valid feature name
#   - missing bool value for
#   fix: remove the gate from feature-gates
package rules.bootstrap["feature-gate-invalid"]

import data.facts
import data.lib
import data.lib.kubeadm

findings contains {
	"path": arg.path,
	"key": [flags.section, flags.component, name],
	"basis": object.get(problem, "basis", kubeadm.basis(flags.section)),
	"message": sprintf("%s gives %s the feature gate %s, %s.", [flags.section, flags.component, name, problem.text]),
	"fix": sprintf("remove %s from feature-gates, or correct it", [name]),
} if {
	"feature-gates" in kubeadm.names
	some flags in kubeadm.flags
	not "emulated-version" in {other.name | some other in flags.args}
	some arg in flags.args
	arg.name == "feature-gates"
	is_string(arg.value)
	not regex.match(`[${]`, arg.value)
	some [entry, name, value] in regex.find_all_string_submatch_n(`(?:^|,)\s*(?:kube:)?(\w+)\s*(?:=\s*([^,\s]*))?`, arg.value, -1)
	problem := setting_problem(name, value)
	not lib.replaced_at_boot(lib.bootstrap, entry)
}

findings contains {
	"path": ["spec", "kubeadmConfigSpec", "clusterConfiguration", "featureGates", name],
	"key": name,
	"basis": object.get(problem, "basis", "certain"),
	"message": sprintf("kubeadm is given the feature gate %s, %s.", [name, problem.text]),
	"fix": "remove it. A gate of Kubernetes itself belongs in a component's argument feature-gates",
} if {
	some name, _ in input.object.spec.kubeadmConfigSpec.clusterConfiguration.featureGates
	problem := name_problem(name, facts.gates.kubeadm)
}

minor := max({lib.minor(version) | some version in lib.group_versions})

truth := {
	"1": true, "t": true, "T": true, "true": true, "True": true, "TRUE": true,
	"0": false, "f": false, "F": false, "false": false, "False": false, "FALSE": false,
}

setting_problem(name, value) := {"text": "without the value true or false, so it will not start"} if {
	not value in object.keys(truth)
	minor
} else := {"text": sprintf("which Kubernetes 1.%d locked to %v, so it will not start", facts.gates.locked[name])} if {
	[since, only] := facts.gates.locked[name]
	truth[value] != only
	minor >= since
	minor <= facts.gates.components[name][1]
} else := problem if {
	not name in {"AllAlpha", "AllBeta"}
	problem := name_problem(name, facts.gates.components)
}

name_problem(name, table) := {"text": sprintf("which Kubernetes 1.%d removed, so it will not start", [table[name][1] + 1])} if {
	table[name][1] < min({minor, facts.gates.newest})
} else := {"basis": "likely", "text": sprintf("which came only with Kubernetes 1.%d", [table[name][0]])} if {
	table[name][0] > max({minor, facts.gates.oldest})
} else := {"basis": "likely", "text": sprintf("which it is not known to have in Kubernetes 1.%d", [minor])} if {
	not table[name]
	minor >= facts.gates.oldest
	minor <= facts.gates.newest
}
