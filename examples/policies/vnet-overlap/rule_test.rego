package rules.custom["vnet-overlap_test"]

import data.fixture
import data.rules.custom["vnet-overlap"] as rule

test_the_default_range_is_a_key if {
	some key in rule.fleet_keys with input as fixture.review("azure_cluster", {})
	key.cidr == "10.0.0.0/8"
}

key := {"cidr": "10.1.0.0/16", "path": ["spec"]}

test_a_neighbour_is_named if {
	match := {"key": key, "otherNamespace": false, "kind": "AzureCluster", "name": "blog", "theirs": key}
	some finding in rule.findings with input.fleet as [match]
	contains(finding.message, "AzureCluster/blog")
}

test_another_namespace if count(rule.findings) == 1 with input.fleet as [{"key": key, "otherNamespace": true}]
