package rules.addons["addon-other-namespace_test"]

import data.fixture
import data.rules.addons["addon-other-namespace"] as rule

found(name, chart) := result if {
	stray := {"addon": {"source": {"kind": "HelmChartProxy", "name": name}, "chart": chart}, "namespace": "addons"}
	result := rule.findings with input as object.union(fixture.review("cluster", {}), {"strayAddons": [stray]})
}

test_stray if fixture.only(found("ingress", "ingress-nginx"), ["HelmChartProxy ingress", "namespace addons"])

test_look_alikes if {
	count(found("cloud-provider-azure", "our-fork")) == 0
	count(found("theirs", "cloud-provider-azure")) == 0
	count(found("calico", "tigera-operator")) == 0
}
