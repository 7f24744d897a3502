# METADATA
# title: AKS does not offer the Kubernetes version
# description: >-
#   AKS offers only a few recent versions in each region, and older ones only with long-term support.
# related_resources:
# - https://github.com/elastic/cloud-on-k8s/issues/2760
# custom:
#   order: 240
#   rules: [aks-pool-version-skew]
#   symptoms:
#   - K8sVersionNotSupported
#   - AgentPoolK8sVersionNotSupported
#   - only available for Long-Term Support
#   fix: >-
#     choose a version from `az aks get-versions -l <region>`
package causes["aks-version-unsupported"]

import data.diagnosis

codes := {"K8sVersionNotSupported", "AgentPoolK8sVersionNotSupported"}

sentences := `[Vv]ersion \S+ is not supported in this region|only available for Long-Term Support`

findings contains {"signal": signal, "message": "AKS does not offer that Kubernetes version in the region.", "fix": fix} if {
	some signal in diagnosis.told_by(codes, sentences)
	fix := sprintf("choose a version from `az aks get-versions -l %s`", [diagnosis.region])
}
