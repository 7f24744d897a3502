# METADATA
# title: The management cluster cannot reach Azure
# description: >-
#   A request to Entra ID or Azure Resource Manager gets no answer: DNS, a proxy, egress or a certificate fails in
#   the management cluster. The error often names the credential, which has not been tried at all. A deletion hangs
#   the same way.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4570
# custom:
#   stage: identity
#   order: 100
#   explains: [apiserver-unreachable, addon-install-failed]
#   symptoms:
#   - lookup login.microsoftonline.com
#   - lookup management.azure.com
#   - unable to resolve an endpoint
#   fix: >-
#     mend DNS, the proxy, egress or the trusted certificates for the controllers' Pods in the management cluster
package causes["azure-unreachable"]

import data.diagnosis

failures := concat("|", [
	`no such host|server misbehaving|i/o timeout|proxyconnect|x509:`,
	`TLS handshake timeout|connection refused|network is unreachable|no route to host`,
])

hosts := `\b(login\.(?:microsoftonline|windows|chinacloudapi|partner)\.[\w.]*\w|management\.(?:azure|usgovcloudapi|chinacloudapi)\.\w+)`

findings contains {"signal": signal, "message": message} if {
	some signal in diagnosis.told_by(set(), failures)

	# With a status or a code, Azure has answered, and is quoting something else.
	signal.azure.status == 0
	count(signal.azure.codes) == 0
	host := regex.find_n(hosts, signal.message, 1)[0]
	message := sprintf("The management cluster cannot reach %s. The credential is untested.", [host])
}
