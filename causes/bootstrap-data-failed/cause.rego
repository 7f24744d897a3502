# METADATA
# title: The bootstrap data cannot be generated
# description: >-
#   A KubeadmConfig names a Secret or a key that does not exist, five minutes or more after its creation, so its
#   machine never gets a VM. Only the v1beta1 condition names the Secret.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/bootstrap/kubeadm/internal/controllers/kubeadmconfig_controller.go
# custom:
#   order: 250
#   rules: [azure-json-secret-ref]
#   symptoms:
#   - Failed to read content from secrets for spec.files
#   - DataSecretGenerationFailed
#   - failed to resolve file source
#   - WaitingForBootstrapData
#   fix: >-
#     create the Secret or mend its name; a changed template reaches only new Machines
package causes["bootstrap-data-failed"]

import data.diagnosis

findings contains finding(o, o.conditions.DataSecretAvailable) if some o in diagnosis.of_kind({"KubeadmConfig"})

findings contains finding(o, condition) if {
	some o in diagnosis.of_kind({"Machine", "MachinePool"})
	o.lacks.bootstrap
	some type in ["BootstrapConfigReady", "BootstrapReady"]
	condition := o.conditions[type]
}

finding(o, condition) := {
	"signal": array.reverse(failures)[0],
	"message": "The bootstrap data cannot be generated, so the machine gets no VM.",
	"wait": diagnosis.wait("a Secret that its bootstrap data needs", o.age, diagnosis.limits.touch),
} if {
	condition.status == "False"
	failures := [version |
		some version in diagnosis.versions(condition)
		regex.match(`DataSecretGenerationFailed|Failed to read \w+ from secret`, concat(" ", [version.reason, version.message]))
	]
}
