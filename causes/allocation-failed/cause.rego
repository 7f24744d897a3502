# METADATA
# title: Azure has no room for the VM
# description: >-
#   The region or zone is out of that size, whatever the quota. The error comes late, so CAPZ then finds that the VM
#   exists and turns every condition true. What remains is vmState Failed, and an Event for an hour.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2571
# custom:
#   order: 170
#   symptoms:
#   - AllocationFailed
#   - ZonalAllocationFailed
#   - OverconstrainedAllocationRequest
#   - We do not have sufficient capacity
#   fix: >-
#     change the zone or the size, then delete the Machine
package causes["allocation-failed"]

import data.diagnosis

codes := {"AllocationFailed", "ZonalAllocationFailed", "OverconstrainedAllocationRequest", "OverconstrainedZonalAllocationRequest"}

sentences := `do not have sufficient capacity|the condition is too restrictive`

findings contains {"signal": signal, "message": "Azure has no capacity for the VM there, whatever the quota."} if {
	some signal in diagnosis.told_by(codes, sentences)
}
