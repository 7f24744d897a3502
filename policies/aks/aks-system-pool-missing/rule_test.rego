package rules.aks["aks-system-pool-missing_test"]

import data.fixture
import data.rules.aks["aks-system-pool-missing"] as rule

found(base, changes) := result if {
	result := rule.findings with input as fixture.review_template_of(base, "control_plane", changes)
}

user := {"system_pool": {"spec": {"mode": "User"}}}

embedded_user := fixture.embedded("system_pool", {"spec": {"mode": "User"}})

test_no_system_pool if {
	count(found(fixture.aks, user)) == 1
	count(found(fixture.aso, embedded_user)) == 1
	every base in [fixture.aks, fixture.aso] {
		count(found(base, {})) == 0
		count(found(base, {"system": null, "user": null})) == 1
	}
}

test_adopted_or_automatic if {
	count(found(fixture.aks, object.union(user, {"control_plane": {"status": {"initialized": true}}}))) == 0
	every spec in [{"sku": {"name": "Automatic"}}, {"agentPoolProfiles": []}] {
		count(found(fixture.aso, object.union(embedded_user, fixture.embedded("control_plane", {"spec": spec})))) == 0
	}
}

test_unknown if {
	count(found(fixture.aks, {"system": fixture.template({"infrastructureRef": "${REF}"})})) == 0
	count(found(fixture.aks, {"system_pool": null})) == 0
	count(found(fixture.aks, object.union(user, {"cluster": null}))) == 0
	count(found(fixture.aks, {"system_pool": {"spec": {"mode": "${MODE}"}}})) == 0
}

test_a_cluster_that_aso_only_reads if {
	skipped := fixture.embedded("control_plane", {"metadata": {"annotations": {"serviceoperator.azure.com/reconcile-policy": "skip"}}})
	count(found(fixture.aso, object.union(embedded_user, skipped))) == 0
}
