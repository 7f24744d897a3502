package rules.aso["aso-credential-unresolved_test"]

import data.fixture
import data.rules.aso["aso-credential-unresolved"] as rule

found(changes) := result if {
	result := rule.findings with input as fixture.review_template_of(fixture.aso, "control_plane", changes)
}

from(holder, name) := fixture.embedded(holder, {"metadata": {"annotations": {"serviceoperator.azure.com/credential-from": name}}})

holding(keys) := object.union(from("control_plane", "azure"), {"secret": {
	"apiVersion": "v1",
	"kind": "Secret",
	"metadata": {"name": "azure"},
	"stringData": {key: "x" | some key in keys},
}})

test_name if {
	fixture.only(found(from("control_plane", "")), ["bare name"])
	fixture.only(found(from("control_plane", "shared/azure")), ["bare name"])
	count(found(from("control_plane", "azure"))) == 0
	count(found(from("control_plane", "${NAME/a/b}"))) == 0
}

test_keys if {
	fixture.only(found(holding(["AZURE_TENANT_ID", "AZURE_CLIENT_ID"])), ["related", "lacks AZURE_SUBSCRIPTION_ID,"])
	count(found(holding(["AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_SUBSCRIPTION_ID"]))) == 0
}

test_live_read_found_none if {
	missing := {"cluster": {"Secret": [{"metadata": {"name": "azure"}, "missing": true}]}}
	review := object.union(fixture.review_of(fixture.aso, "control_plane", holding([])), missing)
	fixture.only(rule.findings, ["absent"]) with input as review
}

test_only_some_have_it if {
	count(found({})) == 0
	fixture.only(found(from("infrastructure", "azure")), ["likely", "credential-from: azure"])
	fixture.only(found(from("user_pool", "azure")), ["likely"])
	count(found(from("infrastructure", "aso-credential"))) == 0
}

test_an_empty_secret_may_be_filled if fixture.only(found(holding([])), ["likely", "lacks"])
