# METADATA
# title: A quota of the subscription is used up
# description: >-
#   The subscription may have no more cores of a family, cores in the region, or public IPs. An upgrade needs spare
#   cores, since it adds a machine before it removes one. OperationNotAllowed means this only when it speaks of a
#   quota.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/troubleshooting.md
# custom:
#   order: 150
#   symptoms:
#   - QuotaExceeded
#   - ErrCode_InsufficientVCPUQuota
#   - PublicIPCountLimitReached
#   - results in exceeding approved
#   - Cannot create more than … public IP addresses
#   fix: >-
#     raise the quota or choose another size; an upgrade needs spare cores
package causes["quota-exceeded"]

import data.diagnosis

codes := {"QuotaExceeded", "ErrCode_InsufficientVCPUQuota", "InsufficientVCPUQuota", "PublicIPCountLimitReached"}

sentences := `(?i)exceeding (approved .*quota|quota limits)|insufficient (regional )?vcpu quota|cannot create more than \d+ .*public IP`

signals contains signal if some signal in diagnosis.told_by(codes, sentences)

signals contains signal if {
	some signal in diagnosis.errors
	"OperationNotAllowed" in signal.azure.codes
	contains(lower(signal.azure.sentence), "quota")
}

findings contains {"signal": signal, "message": message, "fix": fix} if {
	some signal in signals
	quota := diagnosis.extract(`approved (.+? quota)`, signal.message, "quota")
	figures := regex.find_n(`(Current Limit|Current Usage|Additional Required): \d+`, signal.azure.sentence, 3)
	message := trim_space(sprintf("The subscription's %s is used up. %s", [quota, concat(", ", figures)]))
	fix := sprintf("raise the quota (az vm list-usage -l %s) or choose another size; an upgrade needs spare cores", [diagnosis.region])
}
