package rules.identity["cloud-name-invalid_test"]

import data.fixture
import data.rules.identity["cloud-name-invalid"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

cloud(name, location) := found("azure_cluster", {"azure_cluster": {"spec": {"azureEnvironment": name, "location": location}}})

test_misnamed if {
	fixture.only(cloud("AzureCloud", "westeurope"), ["write AzurePublicCloud"])
	fixture.only(cloud("AzureUSGovernment", "usgovvirginia"), ["write AzureUSGovernmentCloud"])
	fixture.only(cloud("AzureBleuCloud", "bleufrancecentral"), ["likely"])
}

test_other_cloud if fixture.only(cloud("AzureChinaCloud", "westeurope"), ["likely", "public cloud"])

test_look_alikes if {
	count(cloud("AzureChinaCloud", "chinanorth3")) == 0
	count(cloud("AzurePublicCloud", "westeurope")) == 0
	count(cloud("", "westeurope")) == 0
	count(cloud("${CLOUD}", "westeurope")) == 0
}
