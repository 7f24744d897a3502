# METADATA
# title: The identity has no federated credential for the service account
# description: >-
#   With workload identity, Entra ID must know the issuer and the subject of each token. Two subjects are needed,
#   those of capz-manager and of azureserviceoperator-default, and the second is often forgotten. The code 700212
#   was not checked against a report.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/topics/workload-identity.md
# custom:
#   stage: identity
#   order: 90
#   symptoms:
#   - AADSTS70021
#   - AADSTS700211
#   - AADSTS700212
#   - AADSTS700213
#   - No matching federated identity record found
#   fix: >-
#     federate the subjects of both capz-manager and azureserviceoperator-default, with `az identity
#     federated-credential create`
package causes["federated-credential-missing"]

import data.diagnosis

findings contains {"signal": signal, "message": message, "fix": fix} if {
	some signal in diagnosis.told_by(diagnosis.federation_codes, `No matching federated identity record`)
	subject := diagnosis.extract(`(system:serviceaccount:[\w.-]+:[\w-]+)`, signal.message, "<subject>")
	message := "Entra ID has no federated credential that matches the controller's token."
	fix := sprintf(
		"az identity federated-credential create --subject %s --issuer <issuer>; %s",
		[subject, "both capz-manager and azureserviceoperator-default need one"],
	)
}
