package verdict

import data.diagnosis

# One wait for each thing that is awaited: the longest, with the other objects that wait for it. The overdue come first.
waits := [pair[1] | some pair in sort([[[count([true | not overdue(longest)]), position[longest.stage], what], wait] |
	some what, alike in awaited
	[_, longest] := max({[w.age - w.limit, w] | some w in alike})
	wait := object.union(longest, {"others": {w.object | some w in alike} - {longest.object}})
])]

awaited[w.message] contains w if some w in particular

# A group that is short or rolling matters only when nothing more exact is awaited.
awaited[w.message] contains w if {
	count(particular) == 0
	some w in unsettled
}

particular := for_causes | {w |
	some w in steps
	not w.object in awaited_by_causes
}

awaited_by_causes contains w.object if some w in for_causes

for_causes contains object.union(object.filter(f, ["stage", "object", "signal"]), waited) if {
	some f in found
	early(f)
	not f.note
	waited := {"message": f.wait.for, "age": f.wait.age, "limit": f.wait.limit}
}

step(o, what, age, limit) := object.union(last_word(o), {
	"stage": diagnosis.stage_of(o),
	"object": o.id,
	"message": what,
	"age": age,
	"limit": limit,
})

error_of[signal.object] contains signal if {
	some signal in diagnosis.errors
	signal.message != ""
	signal.reason != "VMIdentityNone"
}

last_word(o) := {"signal": newest} if {
	[_, newest] := min({[signal.age, signal] | some signal in error_of[o.id]})
} else := {"signal": o.conditions.Deleting} if {
	o.conditions.Deleting.status == "True"
} else := {"signal": o.conditions.Ready} if {
	o.conditions.Ready.status != "True"
} else := {}

steps contains step(o, "its deletion", o.deleting, diagnosis.limits.deletion) if some o in diagnosis.deepest_deleting

steps contains step(o, "Azure to finish", o.conditions.Ready.age, aso_limit(o)) if {
	some o in unready_aso
	not waits_for_parent(o)
}

# CAPZ's objects, but for machines, while no part of theirs tells more.
steps contains step(o, awaited_by[o.kind], unready_for(o), capz_limit(o)) if {
	some o in diagnosis.of_kind(object.keys(awaited_by))
	not diagnosis.leaving(o)
	not o.id in {id | some part in unready_aso; some id in part.parents}
	not o.unit in busy_units
}

steps contains step(diagnosis.cluster, "its infrastructure", diagnosis.cluster.age, diagnosis.limits.creating) if {
	not diagnosis.infrastructure
	not diagnosis.provisioned
	not diagnosis.aks
	not diagnosis.cluster.deleting
	not diagnosis.cluster.absent
}

steps contains object.union(step(o, "the control plane to start", age, limit), {"stage": "control-plane"}) if {
	not diagnosis.initialized
	not diagnosis.cluster.deleting
	control_plane_unaccounted
	o := object.get(input.objects, object.get(diagnosis.cluster.refs, "controlPlane", ""), diagnosis.cluster)
	age := min({o.age, diagnosis.cluster.age} | {ready.age | ready := diagnosis.infrastructure.conditions.Ready})
	limit := diagnosis.limits.creating + diagnosis.limits.join
}

steps contains step(o, "its VM", startable_for(o), diagnosis.limits.creating) if {
	some m in diagnosis.machines
	not diagnosis.running_for(m)
	not diagnosis.joined(m)
	o := object.get(m, "vm", diagnosis.subject(m))
	not diagnosis.leaving(o)
}

steps contains step(o, "its Node", age, diagnosis.join_limit(m)) if {
	some m in diagnosis.machines
	diagnosis.unjoined(m)
	not m.node.id in awaited_by_causes
	o := diagnosis.subject(m)
	not diagnosis.leaving(o)
	age := min([diagnosis.running_for(m), diagnosis.initialized_for])
}

unready_aso contains o if {
	some o in input.objects
	o.aso
	o.conditions.Ready.status != "True"
	not diagnosis.leaving(o)
}

waits_for_parent(o) if {
	o.conditions.Ready.reason == "WaitingForOwner"
	some parent in unready_aso
	parent.id in o.parents
}

# ASO never retries after the severity Error.
aso_limit(o) := 0 if {
	o.conditions.Ready.severity == "Error"
} else := diagnosis.limits.creating if {
	not startswith(o.kind, "ManagedCluster")
} else := diagnosis.limits.aks_upgrade if {
	o.age - o.conditions.Ready.age > diagnosis.limits.aks
} else := diagnosis.limits.aks

awaited_by := {
	"AzureCluster": "its network",
	"AzureManagedControlPlane": "AKS",
	"AzureASOManagedControlPlane": "AKS",
	"AzureManagedMachinePool": "its agent pool",
	"AzureASOManagedMachinePool": "its agent pool",
	"AzureMachinePool": "its scale set",
}

busy_units contains o.unit if {
	some m in diagnosis.machines
	o := diagnosis.subject(m)
	not settled(m)
}

settled(m) if {
	diagnosis.joined(m)
	not diagnosis.unready(m)
	not diagnosis.leaving(diagnosis.subject(m))
}

unready_for(o) := min([since_unready(o), diagnosis.initialized_for, quiet_for]) if {
	endswith(o.kind, "MachinePool")
} else := since_unready(o) if {
	not endswith(o.kind, "MachinePool")
}

since_unready(o) := o.age if {
	o.kind == "AzureCluster"
	not o.status.ready
} else := o.conditions.Ready.age if {
	o.conditions.Ready.status != "True"
} else := o.age if {
	not o.status.ready
	not o.conditions.Ready
	not parts_tell(o)
}

# These kinds have no conditions, so only their ASO objects tell since when they have been unready.
parts_tell(o) if {
	startswith(o.kind, "AzureASOManaged")
	count([part | some part in input.objects; part.aso; o.id in part.parents]) > 0
}

capz_limit(o) := diagnosis.limits.creating if {
	o.kind in {"AzureCluster", "AzureMachinePool"}
} else := diagnosis.limits.aks_upgrade if {
	o.age - since_unready(o) > diagnosis.limits.aks
} else := diagnosis.limits.aks

# The time since a machine last came or began to go.
quiet_for := min({age |
	some m in diagnosis.machines
	some age in [diagnosis.subject(m).age, object.get(diagnosis.subject(m), "deleting", diagnosis.subject(m).age)]
} | {max([o.age | some o in input.objects])})

control_plane_unaccounted if {
	diagnosis.aks
	not diagnosis.control_plane
}

control_plane_unaccounted if {
	diagnosis.provisioned
	not diagnosis.aks
	count([m | some m in diagnosis.machines; diagnosis.in_control_plane(diagnosis.subject(m))]) == 0
}

# A worker gets its bootstrap data once the control plane is initialised.
startable_for(o) := o.age if {
	diagnosis.in_control_plane(o)
} else := min([o.age, diagnosis.initialized_for])

unsettled contains object.union(step(o, "its machines to settle", min([condition.age, quiet_for]), limit), where) if {
	diagnosis.initialized
	some o in diagnosis.of_kind({"KubeadmControlPlane", "MachineDeployment", "MachinePool"})
	not diagnosis.leaving(o)
	condition := unsettled_by(o)[0]
	limit := progress_limit(condition)
	where := {"signal": condition}
}

unsettled contains object.union(step(o, "its parts to be available", min([condition.age, quiet_for]), limit), where) if {
	count([group | some group in diagnosis.of_kind({"KubeadmControlPlane", "MachineDeployment"}); unsettled_by(group)[0]]) == 0
	o := diagnosis.cluster
	condition := unsettled_by(o)[0]
	limit := progress_limit(condition)
	where := {"signal": condition, "stage": "workers"}
}

# Without machines in view, a long rollout cannot be told from one that has stopped.
progress_limit(condition) := 12 * diagnosis.limits.progress if {
	condition.status == "True"
	count(input.machines) == 0
} else := diagnosis.limits.progress

unsettled_by(o) := [condition |
	some condition in array.concat(
		diagnosis.having(o, ["RollingOut", "ScalingUp", "ScalingDown"], {"True"}),
		diagnosis.having(o, summaries(o), {"False", "Unknown"}),
	)
	not deliberate(o, condition)
]

# With OnDelete, a rollout goes on only as someone deletes Machines. The Cluster repeats the condition.
deliberate(o, condition) if {
	condition.type == "RollingOut"
	some group in diagnosis.of_kind({"MachineDeployment"})
	o.id in {group.id, input.cluster}
	"OnDelete" in [object.get(group.spec, path, "") | some path in [["rollout", "strategy", "type"], ["strategy", "type"]]]
}

# Stopped VMs count as replicas that are not ready.
deliberate(o, condition) if {
	o.id in diagnosis.deallocating
	condition.reason == "WaitingForReplicasReady"
}

# The older Ready is no longer kept true where the newer conditions exist.
summaries(o) := ["Available"] if {
	o.conditions.Available
	o.conditions.Deleting
} else := ["Ready", "Available", "ReplicasReady"]
