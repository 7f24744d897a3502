# METADATA
# title: The subnet has no free address
# description: >-
#   A network interface or a scale set cannot get its addresses. Azure keeps five of each subnet, and with Azure CNI
#   every Pod takes one.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/custom-vnet.md
# custom:
#   order: 210
#   rules: [azure-cni-v1-ips]
#   symptoms:
#   - SubnetIsFull
#   - does not have enough capacity for
#   fix: >-
#     free some addresses, or move the machines to a larger subnet; Azure keeps five of each
package causes["subnet-full"]

import data.diagnosis

codes := {"SubnetIsFull", "InsufficientSubnetSize"}

sentences := `does not have enough capacity for \d+ IP`

findings contains {"signal": signal, "message": "The subnet has no free address left."} if {
	some signal in diagnosis.told_by(codes, sentences)
}
