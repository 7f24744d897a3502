package rules.aso["aso-resource-invalid_test"]

import data.fixture
import data.rules.aso["aso-resource-invalid"] as rule

found(base, name, changes) := result if result := rule.findings with input as fixture.review_template_of(base, name, changes)

pool(fields) := found(fixture.aso, "user_pool", fixture.embedded("user_pool", fields))

test_denied if {
	fixture.only(pool({"spec": {"vmsize": "Standard_D4s_v5"}}), ["certain", "did you mean vmSize"])
	fixture.only(pool({"spec": {"count": "3"}}), ["certain", "remove the quotes"])
	fixture.only(pool({"spec": {"mode": "user"}}), ["certain", `"resources",0,"spec","mode"`])
	fixture.only(pool({"spec": {"vnetSubnetReference": {"armId": "nodes"}}}), ["certain", "armId"])
}

test_what_another_release_may_take_only_warns if {
	fixture.only(pool({"spec": {"quantumProfile": {}}}), ["likely"])
	fixture.only(pool({"spec": {"osSKU": "Plan9"}}), ["likely"])
	fixture.only(pool({"spec": {"owner": null}}), ["likely", "required"])
	every version in ["v1api20231001", "v1api20240402preview", "v20280101"] {
		fixture.only(pool({"apiVersion": concat("/", ["containerservice.azure.com", version])}), ["likely", "v1api20250801"])
	}
	group := fixture.embedded("infrastructure", {"apiVersion": "resources.azure.com/v1beta20200601"})
	fixture.only(found(fixture.aso, "infrastructure", group), ["likely", "v1api20200601"])
}

test_look_alikes if {
	count(pool({})) == 0
	count(pool({"spec": {"count": "${COUNT}", "tags": {"anyKey": "x"}}})) == 0
	count(pool({"apiVersion": "storage.azure.com/v1api20230101", "kind": "StorageAccount", "spec": {"anything": 1}})) == 0
	count(pool({"spec": {"azureName": "Too-Long-For-A-Pool"}})) == 0
}
