package rules.changes["chart-reinstalled_test"]

import data.fixture
import data.rules.changes["chart-reinstalled"] as rule

found(name, spec) := result if {
	result := rule.findings with input as fixture.update_of(fixture.v1beta2, name, {name: {"spec": spec}})
}

bases(findings) := {finding.basis | some finding in findings}

test_a_cni if {
	fixture.only(found("cni", {"releaseName": "net"}), ["the CNI"])
	bases(found("cni", {"namespace": "net"})) == {"related"}
	bases(found("cni", {"repoURL": "oci://mirror.example.com"})) == {"likely"}
}

test_another_chart_only_warns if bases(found("ccm", {"namespace": "azure"})) == {"likely"}

test_left_alone if {
	every spec in [{"version": "9.9.9"}, {"namespace": "default"}, {"namespace": "net", "reconcileStrategy": "InstallOnce"}] {
		count(found("cni", spec)) == 0
	}
}
