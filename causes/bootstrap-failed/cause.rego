# METADATA
# title: kubeadm did not finish on the VM
# description: >-
#   The bootstrap extension waited five minutes for kubeadm, in vain. It only watches, so the reason is in the VM's
#   boot log. The extension is off by default since CAPZ v1.25.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5367
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5372
# custom:
#   order: 270
#   rules: [removed-k8s-flag, bootstrap-format-image, image-k8s-version, private-no-egress, private-lb-hairpin]
#   symptoms:
#   - VMExtensionProvisioningError
#   - CAPZ.Linux.Bootstrapping
#   - Kubernetes node bootstrapping process failed or timed out
#   - VM bootstrapping failed
#   fix: >-
#     get the boot log with `az vm boot-diagnostics get-boot-log`, and pass it to --logs
package causes["bootstrap-failed"]

import data.diagnosis

findings contains {"signal": signal, "message": message, "evidence": last_errors(signal.object)} if {
	some signal in diagnosis.errors
	tells(signal)
	message := "kubeadm did not finish on the VM. The extension that reports this only watches."
}

tells(signal) if {
	"VMExtensionProvisioningError" in signal.azure.codes
	regex.match(`CAPZ\.\w+\.Bootstrapping`, signal.message)
}

# The same words wrap any error of an extension, so they count only without a code.
tells(signal) if {
	count(signal.azure.codes) == 0
	contains(signal.message, "bootstrapping process failed")
}

tells(signal) if {
	signal.reason == "BootstrapFailed"
	count(signal.azure.codes) == 0
}

last_errors(id) := [text | some m in diagnosis.machines; m.vm.id == id; some text in diagnosis.boot_summary(m)]
