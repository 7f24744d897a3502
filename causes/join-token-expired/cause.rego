# METADATA
# title: The machine tried to join with an expired token
# description: >-
#   A join token lives 15 minutes. A scale set keeps the token of its last update, so an instance that Azure or an
#   autoscaler adds later cannot join. Only the VM's boot log shows it: pass that to --logs.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/3903
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2683
# custom:
#   order: 260
#   rules: [vmss-external-scaling-stale-token, static-bootstrap-token]
#   symptoms:
#   - could not find a JWS signature in the cluster-info ConfigMap for token ID
#   fix: >-
#     delete the instance, and scale through the MachinePool, so that CAPZ first gives the scale set a fresh token
package causes["join-token-expired"]

import data.diagnosis

sentences := `could not find a JWS signature in the cluster-info ConfigMap|token id \S+ is invalid for this cluster or it has expired`

message := "The VM tried to join with a bootstrap token that had expired."

findings contains {"signal": line, "message": message} if {
	some m in diagnosis.machines
	some line in diagnosis.boot_errors(m)
	regex.match(sentences, line.message)
}

findings contains {"signal": signal, "message": message} if some signal in diagnosis.told_by(set(), sentences)
