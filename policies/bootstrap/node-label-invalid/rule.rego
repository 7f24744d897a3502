# METADATA
# title: The kubelet will refuse this label or taint
# description: >-
#   A kubelet exits when it is told to give its Node a label under kubernetes.io or k8s.io, such as
#   node-role.kubernetes.io/worker, but for a few and for those under node.kubernetes.io and kubelet.kubernetes.io. It
#   also exits on a label or a taint that is malformed. The rule reads kubeadm's arguments and taints, and the nodeLabels
#   and nodeTaints of RKE2 and of a K3s control plane. It is silent for text that cloud-init or a shell fills in,
#   and for a placeholder that the machine's commands replace.
# related_resources:
# - https://github.com/kubernetes/kubernetes/blob/v1.34.1/cmd/kubelet/app/options/options.go
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/docs/book/src/reference/api/metadata-propagation.md
# custom:
#   kinds: [KubeadmControlPlane, KubeadmConfigTemplate, KubeadmConfig, RKE2ControlPlane, KThreesControlPlane, MachineDeployment]
#   basis: certain
#   symptoms:
#   - "unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels"
#   - invalid node labels
#   - invalid taint effect
#   - invalid taint spec
#   fix: "put a role label under the machines' template.metadata.labels, from where Cluster API copies it to the Node"
package rules.bootstrap["node-label-invalid"]

import data.facts
import data.lib
import data.lib.kubeadm

findings contains {
	"path": list.path,
	"key": entry,
	"basis": list.basis,
	"message": sprintf("%q %s, so the kubelet will not start.", [entry, problem.text]),
	"fix": problem.fix,
} if {
	some list in lists
	is_string(list.text)
	not regex.match(`[${]`, list.text)
	some part in split(list.text, ",")
	entry := trim_space(part)
	entry != ""
	problem := problem_of(list.flag, entry)
	not lib.replaced_at_boot({"value": bootstrap}, entry)
}

findings contains {
	"path": array.concat(lib.bootstrap.path, ["joinConfiguration", "nodeRegistration", "taints", i, "effect"]),
	"message": sprintf("%q is no effect of a taint, so the node will not join.", [taint.effect]),
	"fix": "use NoSchedule, PreferNoSchedule or NoExecute",
} if {
	input.object.kind != "MachineDeployment"
	some i, taint in lib.bootstrap.value.joinConfiguration.nodeRegistration.taints
	is_string(taint.effect)
	not regex.match(`^(NoSchedule|PreferNoSchedule|NoExecute)$|[${]`, taint.effect)
	not lib.replaced_at_boot(lib.bootstrap, taint.effect)
}

bootstrap := lib.bootstrap.value if {
	startswith(input.object.kind, "Kubeadm")
} else := input.groups[0].bootstrap.spec.template.spec if {
	input.object.kind == "MachineDeployment"
} else := object.get(input.object.spec, "kthreesConfigSpec", input.object.spec)

lists contains {"flag": arg.name, "text": arg.value, "path": arg.path, "basis": basis} if {
	input.object.kind != "MachineDeployment"
	some name in (kubeadm.names & {"node-labels", "register-with-taints"})
	some flags in kubeadm.flags
	some arg in flags.args
	arg.name == name
	basis := replace(kubeadm.basis(flags.section), "related", "certain") # it holds at any version
}

lists contains {"flag": flag, "text": text, "path": array.concat(agent.path, [field, i]), "basis": "certain"} if {
	input.object.kind in {"RKE2ControlPlane", "KThreesControlPlane"}
	some path in [["spec", "agentConfig"], ["spec", "kthreesConfigSpec", "agentConfig"]]
	agent := lib.field(input.object, path)
	some field, flag in agent_flags
	some i, text in agent.value[field]
}

# An RKE2ConfigTemplate is not judged itself.
lists contains {"flag": flag, "text": text, "path": ["spec", "template", "spec", "bootstrap", "configRef"], "basis": "related"} if {
	agent := input.groups[0].bootstrap.spec.template.spec.agentConfig
	some field, flag in agent_flags
	some text in agent[field]
}

agent_flags := {"nodeLabels": "node-labels", "nodeTaints": "register-with-taints"}

problem_of("node-labels", entry) := {
	"text": "is no valid label",
	"fix": "write key=value, each of at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
} if {
	not regex.match(`^([a-z0-9.-]+/)?[[:alnum:]]([\w.-]{0,61}[[:alnum:]])?\s*(=\s*([[:alnum:]]([\w.-]{0,61}[[:alnum:]])?)?)?$`, entry)
} else := {
	"text": "is a label that Kubernetes reserves",
	"fix": "use a domain of your own. A node-role label can go under the machines' template.metadata.labels, and Cluster API copies it",
} if {
	regex.match(`^([^/=]*\.)?(kubernetes|k8s)\.io/`, entry)
	not regex.match(facts.flags.node_label_domains, entry)
	not trim_space(split(entry, "=")[0]) in facts.flags.node_labels
}

problem_of("register-with-taints", entry) := {
	"text": "is no valid taint",
	"fix": "write key=value:effect, where the effect is NoSchedule, PreferNoSchedule or NoExecute",
} if {
	not regex.match(`^[^:]+:(NoSchedule|PreferNoSchedule|NoExecute)$`, entry)
}
