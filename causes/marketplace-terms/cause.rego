# METADATA
# title: "A Marketplace image's terms or plan are not in place"
# description: >-
#   A third party's image needs its terms accepted once in each subscription, and each VM must name the plan.
# related_resources:
# - https://github.com/openshift/installer/issues/7721
# custom:
#   order: 190
#   rules: [image-plan-missing]
#   symptoms:
#   - ResourcePurchaseValidationFailed
#   - MarketplacePurchaseEligibilityFailed
#   - VMMarketplaceInvalidInput
#   - You have not accepted the legal terms
#   fix: >-
#     az vm image terms accept --publisher <publisher> --offer <offer> --plan <sku>
package causes["marketplace-terms"]

import data.diagnosis

codes := {"ResourcePurchaseValidationFailed", "MarketplacePurchaseEligibilityFailed"}

findings contains {"signal": signal, "message": "The subscription has not accepted the image's terms, or may not buy it."} if {
	some signal in diagnosis.told_by(codes, `have not accepted the legal terms`)
}

findings contains {"signal": signal, "message": "The image needs a plan, and the VM names none, or another.", "fix": fix} if {
	some signal in diagnosis.told_by({"VMMarketplaceInvalidInput"}, `requires Plan information`)
	fix := "set thirdPartyImage: true on a Marketplace image, or give a gallery image its plan"
}
