# METADATA
# title: The VM or scale set has failed, or CAPZ refuses to make it
# description: >-
#   Azure has it in the state Failed, or CAPZ has set a failureMessage, and nothing more exact is in view. The error
#   was in an Event, which is kept for an hour, or only in CAPZ's log. CAPZ does not try again, and may show every
#   condition as true. Or CAPZ refuses the spec before it asks Azure, such as encryption at host on a size without it.
#   Then there is no VM to look at, and a replacement fails alike. For a pool, only the log tells.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/virtualmachines/spec.go
# custom:
#   order: 290
#   rules: [vm-size-capability, vm-size-unfit, vm-security-profile]
#   symptoms:
#   - Azure scale set VM is in failed state
#   - Unexpected Azure scale set failure
#   - ScaleSetProvisionFailed
#   - reconcile error that cannot be recovered occurred
#   fix: >-
#     if CAPZ refuses the spec, mend its template; else read the error with `az vm get-instance-view`, in the activity
#     log, or by passing CAPZ's log to --logs, and then delete the Machine
package causes["vm-failed"]

import data.diagnosis

findings contains {"object": o.id, "message": message, "evidence": [sprintf("%s has the state Failed", [diagnosis.name(o)])]} if {
	some o in input.objects
	diagnosis.capz(o)
	diagnosis.failed(o)
	not o.failure
	not o.id in refused
	message := "Azure has the VM or scale set in the state Failed, and CAPZ will not try again."
}

findings contains {"signal": signal, "message": "CAPZ has given up on the machine."} if {
	some signal in diagnosis.errors
	signal.source == "failureMessage"
	signal.object != input.cluster
	not signal.object in refused
}

findings contains {"signal": signal, "message": message, "fix": fix(diagnosis.about(signal))} if {
	some signal, reason in refusals
	message := sprintf("CAPZ refuses the spec, and has not asked Azure for the VM: %s.", [reason])
}

# CAPZ gives up in the same words on an error of ASO's or Azure's.
refusals[signal] := reason if {
	some signal in diagnosis.errors
	regex.match(`Machine(Pool)?$`, diagnosis.about(signal).kind)
	count(signal.azure.codes) == 0
	not regex.match(`resource is not Ready|failed to get the zones`, signal.message)
	reason := regex.find_all_string_submatch_n(`cannot be recovered occurred: (.+?)\. Object will not be requeued`, signal.message, 1)[0][1]
}

refused contains signal.object if some signal, _ in refusals

fix(o) := "mend that in the AzureMachinePool's spec.template" if {
	endswith(o.kind, "MachinePool")
} else := concat("", [
	"mend that in a new AzureMachineTemplate, and name it in the MachineDeployment or control plane; ",
	"only then delete the Machine, if it stays, since one from the old template fails alike",
])
