package causes["bootstrap-data-failed_test"]

import data.causes["bootstrap-data-failed"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

unreadable := dump.condition("DataSecretAvailable", "False", "NotAvailable", "Failed to read content from secrets for spec.files", 9)

test_a_config if found(dump.of([dump.saying("KubeadmConfig", "shop-0", unreadable)])) == {"KubeadmConfig/shop-0"}

test_the_machine_where_its_config_is_not_in_view if {
	found(dump.of([dump.item("Machine", "shop-0", {
		"spec": {"bootstrap": {"configRef": dump.ref("KubeadmConfig", "shop-0")}},
		"status": {"conditions": [object.union(unreadable, {"type": "BootstrapConfigReady"})]},
	})])) == {"Machine/shop-0"}
}

test_a_worker_that_waits_for_the_control_plane if {
	found(dump.of([dump.saying("KubeadmConfig", "shop-0", object.union(unreadable, {"message": "Waiting for Cluster"}))])) == set()
}

test_the_older_condition_names_the_secret if {
	older := dump.condition("DataSecretAvailable", "False", "DataSecretGenerationFailed", "secret not found: default/audit", 9)
	status := {"conditions": [unreadable], "deprecated": {"v1beta1": {"conditions": [older]}}}
	config := dump.item("KubeadmConfig", "shop-0", {"status": status})
	some finding in cause.findings with input as dump.of([config])
	contains(finding.signal.message, "default/audit")
}

no_azure_json := [
	dump.item("AzureMachineTemplate", "small", {}),
	dump.saying("KubeadmConfig", "shop-0", dump.condition(
		"DataSecretAvailable", "False", "DataSecretGenerationFailed",
		"secret not found: default/small-azure-json", 9,
	)),
]

test_a_secret_that_capz_owes if {
	some finding in cause.findings with input as dump.of(no_azure_json)
	startswith(finding.fix, "do not create the Secret")
}

logged(text) := object.union(dump.event("AzureMachineTemplate", "small", "", text, 1), {"source": {"component": "log"}})

test_the_log_says_why if {
	found(dump.of([no_azure_json, logged(dump.response(404, "ResourceNotFound", "No."))])) == set()
	some finding in cause.findings with input as dump.of([no_azure_json, logged("invalid resource ID")])
	finding.evidence == ["log: invalid resource ID"]
}
