package rules.changes["aso-field-fixed_test"]

import data.fixture
import data.rules.changes["aso-field-fixed"] as rule

found(name, from, to, ready) := result if {
	base := object.union_n([fixture.aso, fixture.embedded(name, from), {name: {"status": {"ready": ready}}}])
	result := rule.findings with input as fixture.update_of(base, name, fixture.embedded(name, to))
}

named(name) := {"spec": {"azureName": name}}

test_a_ready_object_is_denied if {
	fixture.only(found("user_pool", {}, named("apps"), true), ["certain", "azureName of ManagedClustersAgentPool shop-user"])
	fixture.only(found("control_plane", {}, {"spec": {"owner": {"name": "other"}}}, true), ["certain", "owner.name"])
}

test_any_other_is_warned_of if {
	fixture.only(found("user_pool", {}, named("apps"), false), ["likely"])
	fixture.only(found("infrastructure", {}, named("other"), true), ["likely", "ResourceGroup"])
}

test_look_alikes if {
	count(found("infrastructure", {}, named("shop"), true)) == 0
	count(found("user_pool", {}, object.union(named("apps"), {"metadata": {"name": "shop-apps"}}), true)) == 0
	count(found("user_pool", {}, {"spec": {"count": 5}}, true)) == 0
	role := {"kind": "RoleAssignment"}
	count(found("infrastructure", role, object.union(role, named("5b0e7c1a-94d3-4f6e-8c27-d1a3e9f04b68")), true)) == 0
}
