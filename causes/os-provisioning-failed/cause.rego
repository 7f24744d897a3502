# METADATA
# title: The operating system never reported ready
# description: >-
#   The VM started, and its OS did not finish provisioning. Most often the image was not generalised (sysprep,
#   waagent -deprovision). CAPZ wraps this in words about Kubernetes bootstrapping, which never began.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5038
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5657
# custom:
#   order: 200
#   rules: [image-specialized, image-os-mismatch, bootstrap-format-image]
#   symptoms:
#   - OSProvisioningClientError
#   - OSProvisioningTimedOut
#   - did not finish in the allotted time
#   - has not been properly prepared to be used as a VM image
#   fix: >-
#     check that the image was generalised, by booting it outside CAPZ; if other machines work with it, delete this
#     Machine
package causes["os-provisioning-failed"]

import data.diagnosis

codes := {"OSProvisioningClientError", "OSProvisioningTimedOut", "OSProvisioningInternalError"}

sentences := `OS Provisioning (for VM \S+ did not finish|failed for VM)`

findings contains {"signal": signal, "message": "The VM's operating system never reported ready, so Kubernetes was never started."} if {
	some signal in diagnosis.told_by(codes, sentences)
}
