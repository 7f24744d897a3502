# METADATA
# description: What causes share. Ages and limits are in seconds.
package diagnosis

# METADATA
# description: >-
#   How long things may take: `touch`, `creating`, `aks`, `aks_upgrade`, `join`, `windows_join`, `addon`, `health`,
#   `drain`, `deletion` and `progress`.
limits := {
	"touch": 300,
	"creating": 1200,
	"aks": 1800,
	"aks_upgrade": 3600,
	"join": 900,
	"windows_join": 1500,
	"addon": 600,
	"health": 600,
	"drain": 900,
	"deletion": 1800,
	"progress": 1800,
}

# METADATA
# description: A finding's `wait`. Until `age` reaches `limit` the cluster is only waiting, for `what`.
wait(what, age, limit) := {"for": what, "age": age, "limit": limit}

# METADATA
# description: The Cluster.
cluster := input.objects[input.cluster]

# METADATA
# description: The objects whose kind is in a set. ASO's are left out, since some share a name with Cluster API's.
of_kind(kinds) := [o | some o in input.objects; o.kind in kinds; not o.aso]

# METADATA
# description: An object as `Kind/name`.
name(o) := sprintf("%s/%s", [o.kind, o.name])

# METADATA
# description: The object that a signal is about.
about(signal) := input.objects[signal.object]

# METADATA
# description: Whether an object is one of CAPZ's that stand for something in Azure.
capz(o) if {
	o.group == "infrastructure.cluster.x-k8s.io"
	not o.shared
	not endswith(o.kind, "Template")
}

# METADATA
# description: A condition in both of its versions, the newer first.
versions(condition) := [condition, condition.legacy] if {
	condition.legacy
} else := [condition]

# METADATA
# description: Those of a list of an object's conditions whose status is in a set, in the order of the list.
having(o, types, statuses) := [condition |
	some type in types
	condition := o.conditions[type]
	condition.status in statuses
]

# METADATA
# description: The first group of a regular expression in a text, else the fallback.
extract(pattern, text, fallback) := value if {
	value := regex.find_all_string_submatch_n(pattern, text, 1)[0][1]
} else := fallback

# METADATA
# description: The Cluster's infrastructure object, if it is in view.
infrastructure := input.objects[cluster.refs.infrastructure] if {
	not cluster.absent
} else := of_kind({"AzureCluster", "AzureManagedCluster", "AzureASOManagedCluster"})[0]

# METADATA
# description: The Cluster's control plane object, if it is in view.
control_plane := input.objects[cluster.refs.controlPlane] if {
	not cluster.absent
} else := of_kind({"KubeadmControlPlane", "AzureManagedControlPlane", "AzureASOManagedControlPlane"})[0]

# METADATA
# scope: document
# description: Whether the cluster is on AKS.
aks if startswith(cluster.spec.controlPlaneRef.kind, "Azure")

aks if startswith(control_plane.kind, "Azure")

# METADATA
# scope: document
# description: The cluster's region, or a placeholder.
default region := "<region>"

region := min({o.spec.location | some o in input.objects; o.spec.location != ""})

# METADATA
# scope: document
# description: Whether the network has been ready at some time.
provisioned if cluster.status.initialization.infrastructureProvisioned

provisioned if cluster.status.infrastructureReady

provisioned if {
	not aks
	infrastructure.status.ready
}

provisioned if initialized

# METADATA
# scope: document
# description: Whether the API server has answered at some time.
initialized if _says_initialized(cluster)

initialized if _says_initialized(control_plane)

initialized if any_joined

_says_initialized(o) if o.status.initialization.controlPlaneInitialized

_says_initialized(o) if o.status.initialized

_says_initialized(o) if o.conditions.ControlPlaneInitialized.status == "True"

# METADATA
# description: For how long it has been. Undefined until then.
initialized_for := cluster.conditions.ControlPlaneInitialized.age if {
	cluster.conditions.ControlPlaneInitialized.status == "True"
} else := since[0].age if {
	since := having(control_plane, ["Initialized", "Available", "ManagedClusterRunning"], {"True"})
	count(since) > 0
} else := max([o.age | some o in input.objects; not o.shared]) if {
	initialized
}

# METADATA
# description: For how long the object, or the machine, pool or cluster that it is part of, has been deleting. Else undefined.
leaving(o) := o.deleting if {
	o.deleting >= 0
} else := max([above.deleting |
	some id in array.concat(o.parents, [o.unit, input.cluster])
	above := input.objects[id]
	above.kind in {"Cluster", "MachinePool", "Machine", "AzureMachine", "AzureMachinePoolMachine"}
])

# METADATA
# description: The objects that are being deleted, and wait for no other in view.
deepest_deleting := [o |
	some o in _deleting
	not o.id in _above_deleting
]

_deleting := [o | some o in input.objects; o.deleting >= 0; o.group != ""; not o.shared]

_parents[id] := o.parents if some id, o in input.objects

_above_deleting := graph.reachable(_parents, {id | some o in _deleting; some id in o.parents}) | {input.cluster |
	some o in _deleting
	o.id != input.cluster
	o.kind != "HelmReleaseProxy"
}
