package rules.custom["corporate-ca_test"]

import data.rules.custom["corporate-ca"] as rule

review(spec) := {"object": {"kind": "KubeadmConfig", "spec": spec}, "params": {"command": "trust"}}

test_appended if {
	some finding in rule.findings with input as review({})
	finding.append == [{"path": ["spec", "preKubeadmCommands"], "value": "trust"}]
}

test_there_already if count(rule.findings) == 0 with input as review({"preKubeadmCommands": ["trust", "other"]})
