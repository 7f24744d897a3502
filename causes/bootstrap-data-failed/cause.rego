# METADATA
# title: The bootstrap data cannot be generated
# description: >-
#   A KubeadmConfig names a Secret or a key that does not exist, five minutes or more after its creation, so its
#   machine never gets a VM. Only the v1beta1 condition names the Secret. CAPZ itself writes `<name>-azure-json`, once it has
#   looked up the machine's user-assigned identity. If that fails, only its log says why, and that error is the cause.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/bootstrap/kubeadm/internal/controllers/kubeadmconfig_controller.go
# custom:
#   order: 250
#   rules: [azure-json-secret-ref]
#   symptoms:
#   - Failed to read content from secrets for spec.files
#   - DataSecretGenerationFailed
#   - failed to resolve file source
#   - failed to get user-assigned identity ClientID
#   - WaitingForBootstrapData
#   fix: >-
#     create the Secret or mend its name, but leave `<name>-azure-json` to CAPZ; a changed template reaches only new Machines
package causes["bootstrap-data-failed"]

import data.diagnosis

findings contains finding(o, o.conditions.DataSecretAvailable) if some o in diagnosis.of_kind({"KubeadmConfig"})

findings contains finding(o, condition) if {
	some o in diagnosis.of_kind({"Machine", "MachinePool"})
	o.lacks.bootstrap
	some type in ["BootstrapConfigReady", "BootstrapReady"]
	condition := o.conditions[type]
}

finding(o, condition) := object.union(advice(signal), {"signal": signal, "wait": wait}) if {
	condition.status == "False"
	signal := array.reverse([version |
		some version in diagnosis.versions(condition)
		regex.match(`DataSecretGenerationFailed|Failed to read \w+ from secret`, concat(" ", [version.reason, version.message]))
	])[0]
	not azure_says_why(signal)
	wait := diagnosis.wait("a Secret that its bootstrap data needs", o.age, diagnosis.limits.touch)
}

advice(signal) := {
	"message": sprintf("CAPZ has not written the azure.json Secret of %s, so the machine gets no VM.", [diagnosis.name(writer)]),
	"evidence": array.slice([concat(" ", ["log:", line.message]) | some line in writer.history; line.source == "log"], 0, 1),
	"fix": concat("", [
		"do not create the Secret: pass CAPZ's log to --logs, and check that the first of userAssignedIdentities, ",
		"if there is any, exists and that CAPZ may read it (az identity show --ids <id>)",
	]),
} if {
	writer := diagnosis.azure_json_writer(signal)
} else := {"message": "The bootstrap data cannot be generated, so the machine gets no VM."}

azure_says_why(signal) if {
	writer := diagnosis.azure_json_writer(signal)
	some failure in diagnosis.errors
	failure.object == writer.id
	count(failure.azure.codes) > 0
}
