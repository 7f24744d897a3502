package rules.network["location-invalid_test"]

import data.fixture
import data.rules.network["location-invalid"] as rule

found(name, spec) := result if {
	result := rule.findings with input as fixture.review_template_of(fixture.v1beta2, name, {name: {"spec": spec}})
}

test_cluster if {
	fixture.only(found("azure_cluster", {"location": ""}), ["empty"])
	fixture.only(found("azure_cluster", {"location": "West Europe"}), ["certain", `"value":"westeurope"`])
	fixture.only(found("azure_cluster", {"location": "westeurop"}), ["likely"])
}

test_no_rewrite_to_an_unknown_region if {
	some finding in found("azure_cluster", {"location": "eu-west-1"})
	not finding.rewrite
}

test_pool if {
	fixture.only(found("pool_vm", {"location": "eastus"}), ["related", "to westeurope"])
	fixture.only(found("pool_vm", {"location": "East US"}), ["related"])
	fixture.only(found("pool_vm", {"location": "West Europe"}), ["likely", "rewrite"])
	fixture.only(found("pool_vm", {"location": ""}), ["empty"])
}

test_left_alone if {
	count(found("azure_cluster", {"location": "chinanorth3", "azureEnvironment": "AzureChinaCloud"})) == 0
	every name in ["azure_cluster", "pool_vm"] {
		count(found(name, {"location": "WestEurope"})) == 0
		count(found(name, {"location": "${LOCATION}"})) == 0
	}
}

test_no_host_name_is_built_for_an_external_cluster if {
	external := {"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "terraform"}}, "spec": {"location": "West Europe"}}
	fixture.only(rule.findings, ["likely"]) with input as fixture.review("azure_cluster", {"azure_cluster": external})
}

test_aks if {
	every name, expected in {"westeurop": 1, "westeurope": 0} {
		located := {"spec": {"location": name}}
		count(rule.findings) == expected with input as fixture.review_of(fixture.aks, "control_plane", {"control_plane": located})
		embedded := fixture.embedded("infrastructure", located)
		count(rule.findings) == expected with input as fixture.review_of(fixture.aso, "infrastructure", embedded)
	}
}
