package rules.network["apiserver-port-mismatch_test"]

import data.fixture
import data.rules.network["apiserver-port-mismatch"] as rule

forwards(port) := {"cluster": {"spec": {"clusterNetwork": {"apiServerPort": port}}}}

kubeadm(spec) := {"control_plane": {"spec": {"kubeadmConfigSpec": spec}}}

binds(init, join) := kubeadm({
	"initConfiguration": {"localAPIEndpoint": {"bindPort": init}},
	"joinConfiguration": {"controlPlane": {"localAPIEndpoint": {"bindPort": join}}},
})

endpoint(port) := {"azure_cluster": {"spec": {"controlPlaneEndpoint": {"host": "shop.example.org", "port": port}}}}

bases(name, changes) := [finding.basis | some finding in result] if {
	result := rule.findings with input as fixture.review(name, object.union_n(changes))
}

test_all_agree if {
	every name in ["control_plane", "azure_cluster"] {
		bases(name, []) == []
		bases(name, [forwards(443), binds(443, 443), endpoint(443)]) == []
	}
}

test_mismatch if {
	bases("control_plane", [forwards(443)]) == ["related", "related"]
	bases("control_plane", [binds(6443, 8443)]) == ["related"]
	count(rule.findings) == 2 with input as fixture.review_of(fixture.v1beta1, "control_plane", forwards(443))
}

test_endpoint_with_another_port if {
	bases("azure_cluster", [endpoint(443)]) == ["likely"]
	bases("control_plane", [endpoint(443), binds(443, 443)]) == ["likely", "likely"]
}

test_look_alikes if {
	every changes in [
		{"azure_cluster": {"spec": {"controlPlaneEnabled": false}}},
		{"azure_cluster": {"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "terraform"}}}},
		{"azure_cluster": null},
		kubeadm({"clusterConfiguration": {"apiServer": {"extraArgs": [{"name": "secure-port", "value": "443"}]}}}),
	] {
		bases("control_plane", [forwards(443), changes]) == []
	}
}

test_unknown if {
	bases("control_plane", [binds(443, 443), {"cluster": null}]) == []
	count(rule.findings) == 0 with input as fixture.review_template("control_plane", object.union(forwards("${PORT}"), binds(443, 443)))
}

test_the_machine_may_change_or_forward_the_port if {
	every spec in [
		{"initConfiguration": {"patches": {"directory": "/etc/kubernetes/patches"}}},
		{"preKubeadmCommands": ["iptables -t nat -A PREROUTING -p tcp --dport 443 -j REDIRECT --to-ports 6443"]},
	] {
		bases("control_plane", [forwards(443), kubeadm(spec)]) == ["likely", "likely"]
	}
}
