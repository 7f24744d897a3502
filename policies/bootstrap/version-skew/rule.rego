# METADATA
# title: The workers' version does not fit the control plane's
# description: >-
#   A kubelet may not be newer than the API server, nor more than three minor versions older. Cluster API accepts
#   both mistakes, then stops creating a MachineDeployment's machines, and does not check a MachinePool at all.
#   Nor does it create machines for a kubeadm MachineDeployment of an older minor version, which only warns, since an
#   upgrade passes through that state. Patch versions and suffixes do not count. The rule is silent where the annotation
#   machineset.cluster.x-k8s.io/skip-preflight-checks turns Cluster API's own check off.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/machineset/machineset_preflight.go
# - https://kubernetes.io/releases/version-skew-policy/
# custom:
#   kinds: [MachineDeployment, MachinePool]
#   basis: related
#   symptoms: [do not conform to the kubernetes version skew policy, do not conform to kubeadm version skew policy]
#   fix: upgrade the control plane first, and keep the workers within three minor versions of it
package rules.bootstrap["version-skew"]

import data.lib

findings contains {
	"path": ["spec", "template", "spec", "version"],
	"key": fault.key,
	"message": sprintf("the workers' version %s is %s the control plane's %s, %s.", [version, fault.text, theirs, outcome]),
	"fix": fault.fix,
} if {
	version := input.object.spec.template.spec.version
	theirs != version
	lib.groups[0]
	not skipped("KubernetesVersionSkew")
	fault := skew(lib.minor(version) - lib.minor(theirs))
}

findings contains {
	"path": ["spec", "template", "spec", "version"],
	"key": "kubeadm",
	"basis": "likely",
	"message": sprintf(
		"the workers' version %s is of an older minor than the control plane's %s, so Cluster API will add or replace none of their machines.",
		[version, theirs],
	),
	"fix": sprintf("upgrade the workers to %s once the control plane has it", [theirs]),
} if {
	version := input.object.spec.template.spec.version
	theirs != version
	input.object.spec.template.spec.bootstrap.configRef.kind == "KubeadmConfigTemplate"
	(lib.minor(theirs) - lib.minor(version)) in {1, 2, 3}
	lib.groups[0]
	not skipped("KubeadmVersionSkew")
	not upgrading_control_plane
}

# That comes first, as it should.
upgrading_control_plane if {
	input.request.neighbour
	input.request.operation == "UPDATE"
}

skew(minors) := {"key": "ahead", "text": "newer than", "fix": "upgrade the control plane first"} if minors > 0

skew(minors) := {
	"key": "behind",
	"text": "more than three minor versions behind",
	"fix": "upgrade the workers before the control plane goes further",
} if {
	minors < -3
}

default outcome := "which Kubernetes does not support, so new nodes may not join"

outcome := "so Cluster API will create no machines for them" if input.object.kind == "MachineDeployment"

theirs := plane.spec.version if {
	[plane] := input.cluster.KubeadmControlPlane
} else := plane.spec.version if {
	[plane] := input.cluster.RKE2ControlPlane
} else := plane.spec.version if {
	[plane] := input.cluster.KThreesControlPlane
}

skipped(check) if {
	checks := input.object.metadata.annotations["machineset.cluster.x-k8s.io/skip-preflight-checks"]
	regex.match(sprintf(`\b(All|%s)\b`, [check]), checks)
}
