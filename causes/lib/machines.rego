package diagnosis

# METADATA
# description: >-
#   One entry for each VM, with those of `machine`, `vm` (the AzureMachine or AzureMachinePoolMachine), `config` and
#   `node` that are in view. A Node of a pool without such objects, as on AKS, has `pool` instead. A VM that
#   AKS has stopped in scaling down is left out.
machines := [{role: input.objects[id] | some role, id in ids} | some ids in input.machines; not _deallocated(ids)]

# METADATA
# description: The ids of the pools that scale down by stopping VMs, whose Nodes then stay and are not Ready.
deallocating contains o.unit if {
	some o in input.objects
	o.spec.scaleDownMode == "Deallocate"
}

_deallocated(ids) if {
	input.objects[ids.node].unit in deallocating
	some taint in input.objects[ids.node].spec.taints
	taint.key == "node.cloudprovider.kubernetes.io/shutdown"
}

# METADATA
# description: The object that tells whether a machine has a Node. In a pool that is not the Machine, which waits for more.
subject(m) := m.vm if {
	m.vm.kind == "AzureMachinePoolMachine"
} else := object.get(m, "machine", object.get(m, "vm", object.get(m, "node", {})))

# METADATA
# scope: document
# description: Whether an object is, or is part of, a control plane machine.
in_control_plane(o) if {
	input.objects[o.unit].kind in {"Machine", "AzureMachine"}
	input.objects[o.unit].labels["cluster.x-k8s.io/control-plane"]
}

in_control_plane(o) if {
	input.objects[o.unit].kind == "Machine"
	control_plane.id in input.objects[o.unit].parents
}

# METADATA
# description: Whether an object is, or is part of, a worker machine or a pool.
in_workers(o) if {
	input.objects[o.unit].kind in {"Machine", "AzureMachine", "MachinePool", "AzureMachinePool"}
	not in_control_plane(o)
}

# METADATA
# scope: document
# description: Whether Cluster API or CAPZ has found a machine's Node.
joined(m) if m.machine.status.nodeRef.name

joined(m) if m.vm.status.nodeRef.name

joined(m) if m.pool

joined(m) if {
	not m.machine
	m.node.spec.providerID != ""
}

# METADATA
# description: Whether a machine is known not to have joined. An AzureMachine alone does not tell.
unjoined(m) if {
	not joined(m)
	_shows_joining(m)
}

_shows_joining(m) if subject(m).kind != "AzureMachine"

_shows_joining(_) if nodes_seen

# METADATA
# description: Whether any machine has joined.
any_joined if {
	some m in machines
	joined(m)
}

# METADATA
# description: Whether any of the cluster's Nodes is in view.
nodes_seen if {
	some m in machines
	m.node
}

# METADATA
# description: For how long a machine's VM has run. Undefined until it does.
running_for(m) := m.vm.conditions.VMRunning.age if {
	m.vm.conditions.VMRunning.status == "True"
} else := m.vm.age if {
	"Succeeded" in [object.get(m.vm.status, field, "") | some field in ["vmState", "provisioningState"]]
} else := m.vm.age if {
	m.vm.status.ready
} else := m.machine.conditions.InfrastructureReady.age if {
	not m.vm
	m.machine.conditions.InfrastructureReady.status == "True"
}

# METADATA
# description: How long a machine may take to join, which is longer on Windows.
join_limit(m) := limits.windows_join if {
	m.vm.spec.osDisk.osType == "Windows"
} else := limits.windows_join if {
	input.objects[input.objects[m.vm.unit].refs.infrastructure].spec.template.osDisk.osType == "Windows"
} else := limits.join

# METADATA
# description: The condition that says that a machine's Node is not Ready, from the Node if it is in view. Else undefined.
unready(m) := m.node.conditions.Ready if {
	m.node.conditions.Ready.status != "True"
} else := copies[0] if {
	not m.node.conditions.Ready
	not m.machine.conditions.NodeReady.status == "True"
	joined(m)
	copies := [condition |
		some [role, type] in [["machine", "NodeReady"], ["machine", "NodeHealthy"], ["vm", "NodeHealthy"]]
		condition := m[role].conditions[type]
		_says_unready(condition)
	]
}

_says_unready(condition) if {
	condition.status != "True"
	condition.reason in {"NodeNotReady", "NodeReadyUnknown", "NodeDeleted", "NodeNotFound"}
}

_says_unready(condition) if {
	condition.status != "True"
	condition.reason in {"NodeConditionsFailed", "NodeNotHealthy", "NodeHealthyUnknown"}
	regex.match(`^$|\bReady\b`, condition.message)
}

# METADATA
# description: Whether a condition says that a Node has no network plugin.
lacks_cni(condition) if regex.match(`NetworkPluginNotReady|cni plugin not initialized|cni config uninitialized`, condition.message)

# METADATA
# description: The errors in the boot log of a machine that has no Node.
boot_errors(m) := [line |
	not joined(m)
	not m.node
	some role in ["vm", "machine"]
	some line in m[role].history
	line.source == "boot log"
]

# METADATA
# description: The last three of them, as lines of evidence.
boot_summary(m) := [concat(" ", ["boot log:", line.message]) | some line in array.slice(lines, count(lines) - 3, count(lines))] if {
	lines := boot_errors(m)
}

# METADATA
# description: The condition that says that a deleting machine waits for its Pods or volumes to leave. Else undefined.
draining(o) := o.conditions.Deleting if {
	o.conditions.Deleting.reason in {"DrainingNode", "WaitingForVolumeDetach"}
} else := older[0] if {
	not o.conditions.Deleting
	older := having(o, ["DrainingSucceeded", "VolumeDetachSucceeded"], {"False"})
}
