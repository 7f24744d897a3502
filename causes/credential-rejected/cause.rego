# METADATA
# title: Entra ID rejects the credential
# description: >-
#   Signing in fails with an AADSTS code: 7000215 for a wrong secret, 7000222 for an expired one, 700016 for an
#   unknown client, 90002 for an unknown tenant, or any other that is not about federation. CAPZ and ASO sign in
#   separately. The last two codes were not checked against a report. A managed identity gets its token from the VM's
#   metadata service, which gives no code; if that does not answer, retries get 20 minutes, or 60 for AKS.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/troubleshooting.md
# custom:
#   stage: identity
#   order: 80
#   explains: [cloud-provider-crashing]
#   rules: [identity-secret-invalid, identity-fields-incomplete]
#   symptoms:
#   - AADSTS7000215
#   - AADSTS7000222
#   - AADSTS700016
#   - AADSTS90002
#   - Invalid client secret provided
#   - ClientSecretCredential authentication failed
#   - ManagedIdentityCredential authentication failed
#   - the requested identity isn't assigned to this resource
#   fix: >-
#     look the code up at https://login.microsoftonline.com/error, and mend the AzureClusterIdentity or its Secret; a
#     managed identity must be assigned to the management cluster's VMs
package causes["credential-rejected"]

import data.diagnosis

known := {
	"AADSTS7000215": ["the client secret is wrong", "put the secret's value, not its ID, in the identity's Secret"],
	"AADSTS7000222": ["the client secret has expired", "run `az ad app credential reset`, and put the new value in the identity's Secret"],
	"AADSTS700016": ["the tenant has no such client", "mend clientID or tenantID in the AzureClusterIdentity"],
	"AADSTS90002": ["there is no such tenant", "mend tenantID in the AzureClusterIdentity"],
}

findings contains object.union({"signal": signal}, advice(code)) if {
	some signal in diagnosis.errors
	count({other | some other in signal.azure.codes} & diagnosis.federation_codes) == 0
	some code in signal.azure.codes
	startswith(code, "AADSTS")
}

findings contains object.union({"signal": signal}, managed_advice(signal)) if {
	some signal in diagnosis.told_by(set(), `ManagedIdentityCredential( authentication failed|:)`)
	count(signal.azure.codes) == 0
	signal.azure.status != 429
}

managed_advice(signal) := {
	"message": "The VM that runs the controller does not have the managed identity.",
	"fix": "assign it to the management cluster's VMs (az vm identity assign, az vmss identity assign), or mend the identity's clientID",
} if {
	regex.match(`Identity not found|identity isn't assigned`, signal.message)
} else := {
	"message": "The controller gets no token for its managed identity from the VM's metadata service.",
	"fix": "run the management cluster on Azure VMs whose Pods may reach the metadata service, or use an identity of type WorkloadIdentity",
	"wait": diagnosis.retry_wait(signal),
}

advice(code) := {"message": sprintf("Entra ID refuses to sign in: %s.", [known[code][0]]), "fix": known[code][1]} if {
	known[code]
} else := {"message": sprintf("Entra ID refuses to sign in, with %s.", [code])}
