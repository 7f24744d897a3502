package rules.bootstrap["static-bootstrap-token_test"]

import data.fixture
import data.rules.bootstrap["static-bootstrap-token"] as rule

discovery(fields) := {"joinConfiguration": {"discovery": {"bootstrapToken": fields}}}

found(fields) := result if {
	result := rule.findings with input as fixture.review("worker_bootstrap", {"worker_bootstrap": fixture.template(discovery(fields))})
}

token := "abcdef.0123456789abcdef"

test_removes_what_would_be_left_empty if {
	some finding in found({"token": token})
	finding.rewrite == [{"op": "remove", "path": "/spec/template/spec/joinConfiguration/discovery"}]
	not contains(finding.message, token)
}

test_keeps_the_rest if {
	some finding in found({"token": token, "apiServerEndpoint": "shop:6443"})
	finding.rewrite == [{"op": "remove", "path": "/spec/template/spec/joinConfiguration/discovery/bootstrapToken/token"}]
}

test_control_plane if {
	changes := {"control_plane": {"spec": {"kubeadmConfigSpec": discovery({"token": token})}}}
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "control_plane", changes)
}

test_no_token if {
	count(found({"token": ""})) == 0
	count(found({"unsafeSkipCAVerification": true})) == 0
	changes := {"worker_bootstrap": fixture.template(discovery({"token": "${TOKEN}"}))}
	count(rule.findings) == 0 with input as fixture.review_template("worker_bootstrap", changes)
}

test_a_placeholder if {
	count(rule.findings) == 0 with input as fixture.review("worker_bootstrap", {"worker_bootstrap": fixture.template({
		"joinConfiguration": {"discovery": {"bootstrapToken": {"token": "@@TOKEN@@"}}},
		"preKubeadmCommands": ["sed -i s/@@TOKEN@@/$(cat /run/token)/ /run/kubeadm/*.yaml"],
	})})
}
