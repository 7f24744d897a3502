# METADATA
# title: Reference names the wrong kind
# description: >-
#   A MachineDeployment or control plane copies templates for each machine. A MachinePool or Cluster takes over the very
#   object that it names. Cluster API does not check which it is given, and with the wrong one no machine ever boots.
#   Nor does it check that the kind exists. The rule finds a known kind in another of Cluster API's groups, and one in
#   the plural or the wrong case, in a ClusterClass too. Any other group, and a kind that is a letter or two off, only
#   warn. Other providers' kinds are left alone.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/webhooks/machinedeployment.go
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/controllers/external/util.go
# custom:
#   kinds: [Cluster, ClusterClass, KubeadmControlPlane, RKE2ControlPlane, KThreesControlPlane, MachineDeployment, MachinePool]
#   basis: certain
#   symptoms:
#   - no machine ever boots
#   fix: name a template from a MachineDeployment or control plane, and a plain object from a MachinePool or Cluster
package rules.references["ref-wrong-kind"]

import data.facts
import data.lib.references

findings contains {
	"path": array.concat(ref.path, ["kind"]),
	"message": sprintf("a %s cannot use the kind %s, so no machine will boot.", [input.object.kind, ref.kind]),
	"fix": sprintf("set the kind to %s, and name an object of that kind", [intended]),
} if {
	not usual
	some ref in references.made
	intended := references.intended_kind(ref)
}

findings contains {
	"path": array.concat(ref.path, [field]),
	"basis": group_basis(ref.group),
	"message": $"the kind {ref.kind} is in the API group {group}, not in {ref.group}, so Cluster API will not find the object.",
	"fix": $"write {group} as the group in {field}",
} if {
	not usual
	some ref in made
	group := facts.kinds[ref.kind].group
	not ref.group in {group, ""}
	some field in ["apiGroup", "apiVersion"]
	object.get(input.object, array.concat(ref.path, [field]), false)
}

findings contains {
	"path": array.concat(ref.path, ["kind"]),
	"basis": spelling_basis(ref.kind, meant),
	"message": $"the kind {ref.kind} looks like a slip for {meant}, and Cluster API will not find the object.",
	"fix": $"set the kind to {meant}",
} if {
	not usual
	some ref in made
	not facts.kinds[ref.kind]
	some meant, kind in facts.kinds
	kind.group == ref.group
	near(lower(ref.kind), lower(meant))
}

made := references.made | references.templates

# Another project may have a kind of the same name, in a group of its own.
group_basis(group) := "certain" if {
	regex.match(`^((addons|bootstrap|controlplane|infrastructure)\.)?cluster\.x-k8s\.io$`, group)
} else := "likely"

spelling_basis(written, meant) := "certain" if {
	trim_suffix(lower(written), "s") == lower(meant)
} else := "likely"

# The two are the same but for a run of two letters at most.
near(a, b) if {
	kept := max([count(a), count(b)]) - 2
	kept <= min([count(a), count(b)])
	some length in numbers.range(0, kept)
	startswith(b, substring(a, 0, length))
	endswith(b, substring(a, count(a) - (kept - length), -1))
}

# The usual cases, which are quicker to see than to work out reference by reference.
usual if {
	input.object.kind == "Cluster"
	is(input.object.spec.infrastructureRef, "AzureCluster")
	is(input.object.spec.controlPlaneRef, "KubeadmControlPlane")
} else if {
	input.object.kind == "MachineDeployment"
	is(input.object.spec.template.spec.infrastructureRef, "AzureMachineTemplate")
	is(input.object.spec.template.spec.bootstrap.configRef, "KubeadmConfigTemplate")
} else if {
	is(input.object.spec.machineTemplate.spec.infrastructureRef, "AzureMachineTemplate")
} else if {
	is(input.object.spec.machineTemplate.infrastructureRef, "AzureMachineTemplate")
} else if {
	input.object.kind == "MachinePool"
	is(input.object.spec.template.spec.infrastructureRef, "AzureMachinePool")
	is(input.object.spec.template.spec.bootstrap.configRef, "KubeadmConfig")
}

is(ref, kind) if {
	ref.kind == kind
	ref.apiGroup == facts.kinds[kind].group
} else if {
	ref.kind == kind
	is_string(ref.apiVersion)
	startswith(ref.apiVersion, facts.kinds[kind].group)
}
