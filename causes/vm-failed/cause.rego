# METADATA
# title: The VM or scale set has failed, and the reason is gone
# description: >-
#   Azure has it in the state Failed, or CAPZ has set a failureMessage, and nothing more exact is in view. The error
#   was in an Event, which is kept for an hour, or only in CAPZ's log. CAPZ does not try again, and may show every
#   condition as true.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/virtualmachines/spec.go
# custom:
#   order: 290
#   symptoms:
#   - Azure scale set VM is in failed state
#   - Unexpected Azure scale set failure
#   - ScaleSetProvisionFailed
#   - reconcile error that cannot be recovered occurred
#   fix: >-
#     read the error with `az vm get-instance-view`, in the activity log, or by passing CAPZ's log to --logs; then
#     delete the Machine
package causes["vm-failed"]

import data.diagnosis

findings contains {"object": o.id, "message": message, "evidence": [sprintf("%s has the state Failed", [diagnosis.name(o)])]} if {
	some o in input.objects
	diagnosis.capz(o)
	diagnosis.failed(o)
	not o.failure
	message := "Azure has the VM or scale set in the state Failed, and CAPZ will not try again."
}

findings contains {"signal": signal, "message": "CAPZ has given up on the machine."} if {
	some signal in diagnosis.errors
	signal.source == "failureMessage"
	signal.object != input.cluster
}
