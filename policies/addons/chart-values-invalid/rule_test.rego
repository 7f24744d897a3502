package rules.addons["chart-values-invalid_test"]

import data.fixture
import data.rules.addons["chart-values-invalid"] as rule

found(values) := result if {
	result := rule.findings with input as fixture.review("cluster", {"cni": {"spec": {"valuesTemplate": values}}})
}

test_syntax if {
	every values in ["a: 1\nb: {{ if .Cluster }}2", "a: 1\nb: {{ .Cluster.metadata.name }", "a: 1\nb: {{ $name }}"] {
		fixture.only(found(values), ["HelmChartProxy cilium", "line 2"])
		not contains(json.marshal(found(values)), "likely")
	}
}

test_a_function_of_helm if fixture.only(found("a: {{ toYaml .Cluster.metadata.labels }}"), ["likely", "toJson"])

test_a_template_for_another_tool if fixture.only(found("a: {{ $labels.instance }}"), ["inside {{`"])

test_go_field_names if {
	every read in [".InfraCluster.Spec.Location", ".ControlPlane.spec.Version", ".Cluster.spec.clusterNetwork.pods.CIDRBlocks"] {
		fixture.only(found(concat(read, ["a: {{ ", " }}"])), ["likely", read])
	}
}

test_look_alikes if {
	every values in [
		"a: {{ .Cluster.metadata.labels.Team | default `none` | quote }}",
		"a: {{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}",
		"a: {{ .InfraCluster.spec.additionalTags.Owner }}",
		"a: {{ if ${ENABLED} }}1{{ end }}",
		"a: {{ range $$i, $$block := .Cluster.spec.clusterNetwork.pods.cidrBlocks }}{{ $$block }}{{ end }}",
	] {
		count(found(values)) == 0
	}
}

test_other_engines if {
	chart := {"chartName": "cilium", "values": "a: {{ toYaml .Cluster.Spec }}"}
	count(rule.findings) == 0 with input as fixture.review("cluster", {"cni": {
		"apiVersion": "config.projectsveltos.io/v1beta1",
		"kind": "Profile",
		"spec": {"helmCharts": [chart]},
	}})
}
