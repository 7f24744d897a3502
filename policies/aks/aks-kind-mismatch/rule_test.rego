package rules.aks["aks-kind-mismatch_test"]

import data.fixture
import data.rules.aks["aks-kind-mismatch"] as rule

found(base, name, change) := result if {
	result := rule.findings with input as fixture.review_template_of(base, name, {name: change})
}

cluster(base, ref, kind) := found(base, "cluster", {"spec": {ref: {"kind": kind}}})

pool(base, name, kind) := found(base, name, fixture.template({"infrastructureRef": {"kind": kind}}))

test_cluster if {
	fixture.only(cluster(fixture.aso, "controlPlaneRef", "AzureManagedControlPlane"), ["only with AzureASOManagedControlPlane"])
	fixture.only(cluster(fixture.aks, "controlPlaneRef", "KubeadmControlPlane"), ["only with AzureManagedControlPlane"])
	fixture.only(cluster(fixture.aso, "infrastructureRef", "AzureCluster"), ["certain"])
	fixture.only(cluster(fixture.aks, "infrastructureRef", "AzureCluster"), ["likely"])
}

test_pools if {
	fixture.only(pool(fixture.aso, "user", "AzureManagedMachinePool"), ["use an AzureASOManagedMachinePool"])
	fixture.only(pool(fixture.aso, "user", "AzureMachinePool"), ["related"])
	fixture.only(pool(fixture.aks, "system", "AzureASOManagedMachinePool"), ["use an AzureManagedMachinePool"])
	fixture.only(pool(fixture.v1beta1, "pool", "AzureManagedMachinePool"), ["use an AzureMachinePool"])
}

test_left_alone if {
	count(pool(fixture.aks, "user", "AzureMachinePool")) == 0
	every base in [fixture.aks, fixture.aso] {
		count(found(base, "cluster", {})) == 0
		count(found(base, "user", {})) == 0
		count(found(base, "cluster", {"spec": {"controlPlaneRef": null}})) == 0
		count(cluster(base, "controlPlaneRef", "${KIND}")) == 0
	}
}

test_a_deployment if {
	count(rule.findings) == 0 with input as fixture.review("deployment", {})
	every base in [fixture.aks, fixture.aso] {
		fixture.only(rule.findings, ["AzureMachines"]) with input as fixture.review_of(base, "workers", {"workers": fixture.v1beta2.deployment})
	}
}
