package rules.changes["aks-pool-field-fixed_test"]

import data.fixture
import data.rules.changes["aks-pool-field-fixed"] as rule

found(from, to, status) := result if {
	base := object.union_n([fixture.aso, fixture.embedded("user_pool", from), {"user_pool": {"status": status}}])
	result := rule.findings with input as fixture.update_of(base, "user_pool", fixture.embedded("user_pool", to))
}

test_a_ready_pool_is_denied if {
	some finding in found({"spec": {"maxPods": 30}}, {"spec": {"maxPods": 50}}, {"ready": true})
	finding.basis == "certain"
}

test_any_other_is_warned_of if {
	findings := found({"spec": {"vmSize": "Standard_D2s_v5"}}, {"spec": {"vmSize": "Standard_D4s_v5"}}, {})
	fixture.only(findings, ["vmSize changes"])
	{finding.basis | some finding in findings} == {"likely"}
}

test_left_alone if {
	every pair in [
		[{"spec": {"availabilityZones": ["1", "2"]}}, {"spec": {"availabilityZones": ["2", "1"]}}],
		[{"spec": {"count": 1}}, {"spec": {"count": 2}}],
		[{}, {"spec": {"maxPods": 30}}],
		[{"spec": {"maxPods": 30}}, {"metadata": {"name": "new"}, "spec": {"maxPods": 50}}],
	] {
		count(found(pair[0], pair[1], {})) == 0
	}
}
