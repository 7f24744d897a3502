package diagnosis

# METADATA
# description: >-
#   The signals that report a present error of CAPZ, ASO or Azure. A copy is left out where its original is in view, and so
#   is an Event or a line of a log that the object has since got over.
errors := (_current | _recent) | _of_replaced

# METADATA
# description: The errors that have one of a set of Azure's codes, or whose message matches a regular expression.
told_by(codes, pattern) := {signal |
	some signal in errors
	_tells(signal, codes, pattern)
}

# METADATA
# description: Entra ID's codes for a token that matches no federated credential.
federation_codes := {"AADSTS70021", "AADSTS700211", "AADSTS700212", "AADSTS700213"}

_tells(signal, codes, _) if {
	some code in signal.azure.codes
	code in codes
}

_tells(signal, _, pattern) if regex.match(pattern, signal.message)

_current := ((_of_aso | _of_capz) | _failures) | _copies

_of_aso contains o.conditions.Ready if {
	some o in input.objects
	o.aso
	o.conditions.Ready.status == "False"
	not o.conditions.Ready.reason in {"Reconciling", "Deleting", "WaitingForOwner"}
	not _being_adopted(o)
}

# CAPZ first makes each ASO object with the policy skip, to learn whether the resource exists.
_being_adopted(o) if {
	o.conditions.Ready.reason == "AzureResourceNotFound"
	o.annotations["serviceoperator.azure.com/reconcile-policy"] == "skip"
}

_being_adopted(o) if {
	o.conditions.Ready.reason == "AzureResourceNotFound"
	o.conditions.Ready.age < limits.touch
}

_progress := {"Creating", "Updating", "Deleting", "VMCreating", "VMUpdating", "BootstrapInProgress"}

_failing(o) := [condition |
	some condition in o.conditions
	condition.status == "False"
	not condition.reason in _progress
	not startswith(condition.reason, "WaitingFor")
]

_of_capz contains condition if {
	some o in input.objects
	capz(o)
	some condition in _failing(o)
	not _repeats(condition, o)
	not _quotes_aso(condition)
	not _overtaken(condition, o)
}

# These conditions copy others of their object. The higher number is the further from the original.
_remoteness := {"Ready": 2, "DisksReady": 1, "NetworkInfrastructureReady": 1}

_repeats(condition, o) if {
	some other in _failing(o)
	_remoteness[condition.type] > object.get(_remoteness, other.type, 0)
	other.azure.sentence == condition.azure.sentence
}

_quotes_aso(signal) if {
	contains(signal.message, "resource is not Ready")
	some o in input.objects
	o.aso
	o.conditions.Ready.status == "False"
	_is_quoted(o, signal)
}

_is_quoted(o, signal) if {
	o.conditions.Ready.message != ""
	contains(signal.message, substring(o.conditions.Ready.message, 0, 60))
}

_is_quoted(o, signal) if {
	signal.object in o.parents
	o.conditions.Ready in _of_aso
}

# CAPZ clears this summary only when the whole network is ready.
_overtaken(condition, o) if {
	condition.type in {"NetworkInfrastructureReady", "Ready"}
	some other in o.conditions
	other.reason in (_progress - {"Deleting"})
	other.age < condition.age
}

_failures contains o.failure if {
	some o in input.objects
	o.failure
	not o.refs.infrastructure
	not _quotes_aso(o.failure)
}

_copies contains condition if {
	some o in of_kind({"Cluster", "Machine", "MachinePool"})
	some type in _copied(o)
	condition := versions(o.conditions[type])[0]
	condition.status != "True"
	not _quotes_aso(condition)
}

_copied(o) := ({"InfrastructureReady" | o.lacks.infrastructure} | {type |
	o.lacks.controlPlane
	some type in {"ControlPlaneReady", "ControlPlaneAvailable"}
}) | {type |
	count(input.machines) == 0
	some type in {"ControlPlaneMachinesReady", "WorkerMachinesReady"}
}

_recent contains signal if {
	some o in input.objects
	count(o.history) > 0
	_unwell(o)
	not _has_present_error(o)
	some signal in o.history
	signal.type == "Warning"
	signal.source != "boot log"
	not signal.gone
	not _quotes_aso(signal)
	not _got_over(signal, o)
}

_unwell(o) if {
	capz(o)
	_capz_unwell(o)
}

_unwell(o) if {
	o.aso
	not o.conditions.Ready.status == "True"
	not _being_adopted(o)
}

_unwell(o) if {
	o.id == input.cluster
	not initialized
	count(object.get(_leading_object, "conditions", {})) == 0
}

_unwell(o) if o.id in _owing_azure_json

_owing_azure_json contains azure_json_writer(version).id if {
	some o in of_kind({"KubeadmConfig"})
	o.conditions.DataSecretAvailable.status == "False"
	some version in versions(o.conditions.DataSecretAvailable)
}

# METADATA
# description: The object for which CAPZ writes the Secret `<name>-azure-json` that a condition misses. Else undefined.
azure_json_writer(condition) := writers[0] if {
	owner := regex.find_all_string_submatch_n(`secret not found: [\w-]+/([\w.-]+)-azure-json\b`, condition.message, 1)[0][1]
	writers := [o | some o in of_kind({"AzureMachineTemplate", "AzureMachinePool", "AzureMachine"}); o.name == owner]
}

default _leading_object := {}

_leading_object := control_plane if {
	aks
} else := infrastructure

_capz_unwell(o) if not o.status.ready

_capz_unwell(o) if o.conditions.Ready.status == "False"

_capz_unwell(o) if failed(o)

_capz_unwell(o) if o.deleting >= 0

_capz_unwell(o) if o.id in _without_node

_without_node contains m.vm.id if {
	some m in machines
	unjoined(m)
	not m.node
}

# A scale set that cannot grow may still call itself ready.
_without_node contains pool.refs.infrastructure if {
	some pool in of_kind({"MachinePool"})
	pool.spec.replicas > object.get(pool.status, "readyReplicas", 0)
}

# METADATA
# scope: document
# description: Whether Azure has a VM, a scale set or one of its instances in the state Failed.
failed(o) if o.status.vmState == "Failed"

failed(o) if o.status.provisioningState == "Failed"

# An error of the bootstrap extension wraps, or follows from, any other.
_has_present_error(o) if {
	some condition in _failing(o)
	count(condition.azure.codes) > 0
	not _about_boot(condition)
}

_about_boot(signal) if regex.match(`vmextensions|VMExtension|OSProvisioning`, signal.message)

_got_over(signal, o) if {
	not failed(o)
	not o.failure
	not _about_boot(signal)
	count([condition | some condition in _failing(o); condition.reason in {"Failed", "DeletionFailed"}]) == 0
	_moved_on(signal, o)
}

# A pool outlives its instances, so an old error of a boot is about none that came after it.
_got_over(signal, o) if {
	o.kind == "AzureMachinePool"
	not failed(o)
	_about_boot(signal)
	signal.age > limits.progress
	instances := [m | some m in machines; m.vm.unit == o.unit]
	count([m | some m in instances; not joined(m); m.vm.age >= signal.age]) == 0
	count(instances) + count([c | some c in o.conditions; c.reason in _progress; c.age < limits.creating]) > 0
}

_moved_on(signal, o) if {
	some condition in o.conditions
	condition.age < signal.age
	_is_progress(condition)
}

# The VM exists now, whatever kept it from being made.
_moved_on(signal, o) if {
	o.status.vmState == "Succeeded"
	not o.deleting
	contains(signal.message, "service: virtualmachine")
}

_is_progress(condition) if condition.status == "True"

_is_progress(condition) if condition.reason in _progress

# METADATA
# description: >-
#   The Events of the machines that a MachineSet or control plane has lost since it last made one that joined, while
#   it has another try under way.
replaced(owner) := [signal |
	own := [m | some m in machines; owner.id in m.machine.parents]
	count([m | some m in own; not joined(m)]) > 0
	last_success := min(array.concat([m.machine.age | some m in own; joined(m)], [owner.age]))
	some signal in owner.history
	signal.gone
	signal.age < last_success
] if {
	count([signal | some signal in owner.history; signal.gone]) > 0
}

_of_replaced contains signal if {
	some owner in of_kind({"MachineSet", "KubeadmControlPlane"})
	count({event.gone | some event in replaced(owner); count(event.azure.codes) > 0}) > 1
	some signal in replaced(owner)
	count(signal.azure.codes) > 0
}

# METADATA
# description: The stage that an object belongs to.
stage_of(o) := "deletion" if {
	leaving(o)
} else := "workers" if {
	in_workers(o)
} else := "workers" if {
	o.kind in {"MachineDeployment", "MachineSet", "ManagedClustersAgentPool", "AzureManagedMachinePool", "AzureASOManagedMachinePool"}
} else := "first-vm" if {
	not initialized
	_serves_control_plane(o)
} else := "control-plane" if {
	_serves_control_plane(o)
} else := "workers" if {
	o.kind == "AzureMachineTemplate"
} else := "control-plane" if {
	regex.match(`ControlPlane$|^ManagedCluster$`, o.kind)
} else := "add-ons" if {
	o.group == "addons.cluster.x-k8s.io"
} else := "network"

_serves_control_plane(o) if in_control_plane(o)

_serves_control_plane(o) if o.id == control_plane.refs.infrastructure

# METADATA
# scope: document
# description: Whether Azure asks for a retry, as it does while another operation holds the resource.
busy(signal) if {
	some code in signal.azure.codes
	regex.match(`^Retryable|AnotherOperation|^(ReferencedResourceNotProvisioned|OperationPreempted|EtagMismatch)$`, code)
}

busy(signal) if regex.match(`(?i)\banother .*(operation|request).* in.progress|\bin.progress .*operation`, signal.azure.sentence)

# METADATA
# description: Whether an error is of a sort that passes by itself, and its controller tries again.
transient(signal) if {
	_may_pass(signal)
	not signal.gone
	not _given_up(about(signal))
}

_may_pass(signal) if busy(signal)

_may_pass(signal) if signal.azure.status >= 500

_may_pass(signal) if {
	some code in signal.azure.codes
	regex.match(`^(Internal(Server|Execution|Operation)?Error|ServiceUnavailable|(Gateway|Server)Timeout|BadGateway)$`, code)
}

_given_up(o) if failed(o)

_given_up(o) if o.failure

_given_up(o) if {
	o.aso
	o.conditions.Ready.severity == "Error"
}

# METADATA
# description: >-
#   The wait for a retry to succeed. A new operation ID in the message restarts a condition's age, so the time also
#   counts from when the object stopped being ready.
retry_wait(signal) := wait(_retry, max([signal.age, leaving(about(signal))]), limits.deletion) if {
	leaving(about(signal))
} else := wait(_retry, max({signal.age} | _unready_ages(about(signal))), _retry_limit)

_retry := "Azure to accept a retry"

# One operation of AKS keeps others out for as long as an upgrade takes.
_retry_limit := limits.aks_upgrade if {
	aks
} else := limits.creating

_unready_ages(o) := {min({age} | {initialized_for | in_workers(o)}) |
	some id in array.concat([o.id], o.parents)
	holder := input.objects[id]
	capz(holder)
	some age in (({holder.age | _never_ready(holder); not o.status.id} | _mirrored_ages(holder)) | _short_for(holder))
}

_never_ready(o) if {
	o.kind != "AzureASOManagedCluster"
	count([sign | some sign in ["ready", "initialized"]; o.status[sign]]) == 0
	count([sign | some sign in ["providerID", "providerIDList"]; o.spec[sign]]) == 0
}

# Cluster API's newer conditions keep their time while only the message changes.
_mirrored_ages(o) := {owner.conditions[type].age |
	some id in o.parents
	owner := input.objects[id]
	some role, type in {"infrastructure": "InfrastructureReady", "controlPlane": "ControlPlaneAvailable"}
	owner.refs[role] == o.id
	owner.conditions[type].status == "False"
}

_short_for(pool) := {min({condition.age} | {m.vm.age | some m in machines; m.vm.unit == pool.unit}) |
	some condition in having(pool, ["ScaleSetDesiredReplicas"], {"False"})
}
