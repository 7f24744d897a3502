package rules.machines["vm-size-invalid_test"]

import data.fixture
import data.rules.machines["vm-size-invalid"] as rule

review(size) := fixture.review("worker_vm", {"worker_vm": fixture.template({"vmSize": size})})

found(size) := result if result := rule.findings with input as review(size)

test_mends_the_prefix if {
	every size in ["D2s_v5", "standard_d2s_v5", "Standard_d2s_v5", "Standard D2s_v5"] {
		some finding in found(size)
		finding.rewrite == [{"op": "replace", "path": "/spec/template/spec/vmSize", "value": "Standard_D2s_v5"}]
	}
}

test_no_guess if {
	every size in ["", "t3.large", "STANDARD_D2S_V5", "Standard_D2s_v5 "] {
		some finding in found(size)
		not finding.rewrite
	}
}

test_one_cpu if {
	count(rule.findings) == 0 with input as object.union(review("Standard_B1ms"), {"azure": {"size": {"offered": true}}})
	every size in ["Standard_B1ms", "Basic_A0", "Standard_DS1_v2", "Standard_F1", "Standard_DC1s_v3"] {
		count(found(size)) == 1
	}
}

test_pool if {
	some finding in rule.findings with input as fixture.review("pool_vm", {"pool_vm": {"spec": {"template": {"vmSize": "Standard_B1s"}}}})
	finding.path == ["spec", "template", "vmSize"]
}

test_sizes_in_preview if count(found("Experimental_D4s_v7")) == 0

test_look_alikes if {
	count(rule.findings) == 0 with input as fixture.review_template("worker_vm", {"worker_vm": fixture.template({"vmSize": "${SIZE}"})})
	every size in ["Standard_D11_v2", "Standard_E8-2s_v5", "Standard_F16s", "Standard_NC4as_T4_v3", "Standard_Z9x_v99", "${SIZE}"] {
		count(found(size)) == 0
	}
}

test_a_word_is_a_placeholder_until_the_template_is_used if {
	every size, expected in {"VM_SIZE": 0, "{{ .vmSize }}": 0, "D2s_v5": 1} {
		unused := {"deployment": null, "worker_vm": fixture.template({"vmSize": size})}
		count(rule.findings) == expected with input as fixture.review("worker_vm", unused)
		count(found(size)) == 1
	}
}
