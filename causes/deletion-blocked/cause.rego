# METADATA
# title: Something holds a deletion
# description: >-
#   The deepest object that is being deleted has waited 30 minutes for a finalizer or a hook, or Azure refuses to
#   delete a resource that another still uses.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/172
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4609
# custom:
#   stage: deletion
#   order: 400
#   symptoms:
#   - InUseSubnetCannotBeDeleted
#   - WaitingForPreDrainHook
#   - WaitingForPreTerminateHook
#   - is in use by … and cannot be deleted
#   fix: >-
#     remove what still uses the resource in Azure
package causes["deletion-blocked"]

import data.diagnosis

findings contains {"signal": signal, "message": "Azure will not delete the resource, because another still uses it."} if {
	some signal in (diagnosis.told_by(set(), `is in use by .* cannot be deleted`) | in_use)
}

findings contains object.union(holder(o), {"object": o.id, "wait": wait}) if {
	some o in diagnosis.deepest_deleting
	not diagnosis.draining(o)
	wait := diagnosis.wait("its deletion", o.deleting, diagnosis.limits.deletion)
}

in_use contains signal if {
	some signal in diagnosis.errors
	some code in signal.azure.codes
	startswith(code, "InUse")
	not endswith(code, "CannotBeUpdated")
}

holder(o) := {
	"message": sprintf("The deletion of %s waits for the hook %s.", [diagnosis.name(o), concat(", ", hooks(o))]),
	"evidence": [concat(" ", ["it has the annotation", hook]) | some hook in hooks(o)],
	"fix": "have the controller that owns the hook finish, or remove the annotation if that controller is gone",
} if {
	count(hooks(o)) > 0
	at_a_hook(o)
} else := {
	"message": sprintf("The deletion of %s waits for a hook.", [diagnosis.name(o)]),
	"signal": o.conditions.Deleting,
	"fix": "have the controller or runtime extension that owns the hook finish",
} if {
	endswith(o.conditions.Deleting.reason, "Hook")
	not own_hook in object.keys(o.annotations)
	not contains(o.conditions.Deleting.message, own_hook)
} else := {
	"message": sprintf("The deletion of %s waits for the finalizer %s.", [diagnosis.name(o), concat(", ", foreign)]),
	"evidence": [concat(" ", ["its finalizers are", concat(", ", o.finalizers)])],
	"fix": "have the controller that owns the finalizer finish, or remove it if that controller is gone",
} if {
	foreign := [name | some name in o.finalizers; not regex.match(`cluster\.x-k8s\.io|serviceoperator\.azure\.com`, name)]
	count(foreign) > 0
} else := {
	"message": sprintf("The deletion of %s waits for its own controller, which reports no error.", [diagnosis.name(o)]),
	"evidence": [concat(" ", ["its finalizers are", concat(", ", o.finalizers)])],
	"fix": "pass the controller's log to --logs; removing CAPZ's or ASO's finalizer leaves resources in Azure, still billed",
} if {
	count(o.finalizers) > 0
	not startswith(object.get(o.conditions, ["Deleting", "reason"], ""), "WaitingFor")
}

# KubeadmControlPlane puts this on each of its Machines.
own_hook := "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup"

hooks(o) := sort([name | some name in object.keys(o.annotations); contains(name, ".delete.hook."); name != own_hook])

at_a_hook(o) if endswith(o.conditions.Deleting.reason, "Hook")

at_a_hook(o) if not o.conditions.Deleting
