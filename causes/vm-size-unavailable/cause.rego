# METADATA
# title: The VM size is not offered there
# description: >-
#   The size does not exist in the region or zone, or the subscription may not use it. When CAPZ finds that out
#   itself, it sets a failureMessage and never tries again. Of a zone that a pool's size lacks, only its log tells.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5033
# custom:
#   order: 160
#   rules: [vm-size-invalid, vm-size-capability]
#   symptoms:
#   - SkuNotAvailable
#   - SKUNotFound
#   - resource sku with name
#   - is not allowed in your subscription
#   - is currently not available in location
#   - availability zone … is not available for VM type
#   fix: >-
#     list what is offered with `az vm list-skus -l <region> --all`, and change the size or the zone
package causes["vm-size-unavailable"]

import data.diagnosis

codes := {"SkuNotAvailable", "VMSizeNotSupported"}

sentences := concat("|", [
	`resource sku with name .* not found|availability zone \S+ is not available for VM type`,
	`is not allowed in your subscription|VM size .* is currently not available`,
])

findings contains {"signal": signal, "message": "The VM size is not available to the subscription in that region or zone.", "fix": fix} if {
	some signal in diagnosis.told_by(codes, sentences)
	fix := sprintf("change the size or the zone (az vm list-skus -l %s --all)%s", [diagnosis.region, afterwards(signal)])
}

afterwards(signal) := ", and recreate the object, which CAPZ has given up" if {
	diagnosis.about(signal).failure
} else := ""
