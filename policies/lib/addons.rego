package lib

import data.facts

# METADATA
# description: True for an entry of `input.addons` that installs a CNI on Linux nodes.
is_cni(addon) if installs(addon, facts.addons.cni)

# METADATA
# description: True for an entry of `input.addons` that installs the Azure cloud provider.
is_ccm(addon) if installs(addon, facts.addons.ccm)

# METADATA
# description: True when a regular expression matches an add-on's chart, or an image that it runs on Linux nodes.
installs(addon, pattern) if {
	regex.match(pattern, addon.chart)
} else if {
	some workload in addon.workloads
	workload.os != "windows"
	some name in workload.images
	regex.match(pattern, name)
}

# METADATA
# description: True for an entry of `input.addons` that could install anything.
is_unknown(addon) if {
	addon.unknown
} else if {
	addon.chart
	not facts.addons.charts[addon.chart]
	not is_cni(addon)
	not is_ccm(addon)
} else if {
	some kind in addon.kinds
	facts.addons.installer_kinds[kind]
} else if {
	addon.workloads[0]
	installs(addon, facts.addons.installer_images)
} else if {
	some workload in addon.workloads
	_reaches_the_host(workload)
	workload.os != "windows"
	not _recognised(workload)
}

_reaches_the_host(workload) if workload.hostNetwork

_reaches_the_host(workload) if {
	some path in workload.hostPaths
	regex.match(facts.addons.cni_folders, path)
}

_recognised(workload) if {
	some pattern in [facts.addons.cni, facts.addons.ccm, facts.addons.host_images]
	some name in workload.images
	regex.match(pattern, name)
}

# METADATA
# description: True when an add-on of the cluster could install anything, which silences every rule that needs one.
addons_unknown if {
	some addon in input.addons
	is_unknown(addon)
}

# METADATA
# description: True when an add-on installs a CNI in the cluster, or may do so.
cni_addon if {
	some addon in input.addons
	is_cni(addon)
} else if {
	addons_unknown
}

# METADATA
# description: True when the Cluster has the annotation `capz-guard.dev/cni`, with any value.
cni_annotated if cluster.metadata.annotations["capz-guard.dev/cni"]

# METADATA
# description: The labels of the Cluster that name a CNI for Linux nodes.
cni_labels[key] := value if {
	some key, value in cluster.metadata.labels
	key != "cluster.x-k8s.io/cluster-name"
	text := sprintf("%s=%v", [key, value])
	regex.match(facts.addons.cni_label, text)
	not contains(lower(text), "windows")
}

# METADATA
# description: >-
#   True for a Cluster that only adds machines to a cluster which something else has built, or may be such a one: it has
#   no control plane, and its AzureCluster is managed externally, has none either, or has not been seen.
built_elsewhere if {
	not cluster.spec.controlPlaneRef
	not _builds_control_plane
}

_builds_control_plane if {
	object.get(azure_cluster.spec, "controlPlaneEnabled", true) == true
	not externally_managed
}

# METADATA
# description: True when a self-managed cluster gets a CNI, or may get one, from an add-on, its machines or whoever built it.
cni_provided if {
	cni_addon
} else if {
	_bundles_cni
} else if {
	built_elsewhere
} else if {
	control_plane_installs(facts.addons.cni)
} else if {
	# Addresses for pods on a VM's own interface mean Azure CNI.
	some group in groups
	vm_spec(group.infrastructure).value.networkInterfaces[_].privateIPConfigs > 1
}

# Every control plane but kubeadm's and Kamaji's may bring a CNI, unless it is seen to be told not to.
_bundles_cni if {
	kind := cluster.spec.controlPlaneRef.kind
	not kind in {"KubeadmControlPlane", "KamajiControlPlane"}
	not _bundled_cni_off
}

_bundled_cni_off if input.cluster.RKE2ControlPlane[_].spec.serverConfig.cni == "none"

_bundled_cni_off if {
	some control_plane in input.cluster.KThreesControlPlane
	regex.match(`flannel-backend\W+none`, bootstrap_text(field(control_plane, ["spec", "kthreesConfigSpec"])))
}
