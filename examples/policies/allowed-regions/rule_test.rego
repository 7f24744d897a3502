package rules.custom["allowed-regions_test"]

import data.fixture
import data.rules.custom["allowed-regions"] as rule

review(location) := object.union(
	fixture.review("azure_cluster", {"azure_cluster": {"spec": {"location": location}}}),
	{"params": {"regions": ["westeurope"]}},
)

test_other_region if count(rule.findings) == 1 with input as review("eastus")

test_case_does_not_matter if count(rule.findings) == 0 with input as review("WestEurope")

test_aso if {
	group := {"kind": "AzureASOManagedCluster", "spec": {"resources": [{"spec": {"location": "eastus"}}]}}
	count(rule.findings) == 1 with input as {"object": group, "params": {"regions": ["westeurope"]}}
}
