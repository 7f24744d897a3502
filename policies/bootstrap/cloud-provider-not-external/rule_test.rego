package rules.bootstrap["cloud-provider-not-external_test"]

import data.fixture
import data.rules.bootstrap["cloud-provider-not-external"] as rule

kubelet(args) := {"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": args}}}

provider(value) := [{"name": "cloud-provider", "value": value}]

worker(version, spec) := {"deployment": fixture.template({"version": version}), "worker_bootstrap": fixture.template(spec)}

bases(name, changes) := [finding.basis | some finding in result] if result := rule.findings with input as fixture.review(name, changes)

test_correct if {
	every name in ["control_plane", "worker_bootstrap", "pool_bootstrap"] {
		bases(name, {}) == []
	}
}

test_built_in_provider if {
	bases("worker_bootstrap", worker("v1.30.0", kubelet(provider("azure")))) == ["related"]
	bases("worker_bootstrap", worker("v1.29.9", kubelet(provider("azure")))) == []
	manager := {"clusterConfiguration": {"controllerManager": {"extraArgs": provider("azure")}}}
	bases("control_plane", {"control_plane": {"spec": {"kubeadmConfigSpec": manager}}}) == ["certain"]
}

test_rewrite_in_v1beta1 if {
	review := fixture.review_of(fixture.v1beta1, "worker_bootstrap", worker("v1.34.3", kubelet({"cloud-provider": "azure"})))
	some finding in rule.findings with input as review
	path := "/spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs/cloud-provider"
	finding.rewrite == [{"op": "replace", "path": path, "value": "external"}]
}

test_none if {
	blank := worker("v1.34.3", kubelet({"cloud-provider": ""}))
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "worker_bootstrap", blank)
	bases("worker_bootstrap", worker("v1.34.3", kubelet(null))) == ["likely"]
	bases("worker_bootstrap", worker("v1.34.3", kubelet(provider("")))) == ["likely"]
	bases("control_plane", {"control_plane": {"spec": {"kubeadmConfigSpec": {"initConfiguration": null}}}}) == ["likely"]
}

test_set_another_way if {
	bases("worker_bootstrap", worker("v1.34.3", kubelet([{"name": "provider-id", "value": "azure:///x"}]))) == []
	bases("worker_bootstrap", worker("v1.34.3", object.union(kubelet(null), {"preKubeadmCommands": ["echo providerID: x >> c"]}))) == []
}

test_unknown if {
	bases("worker_bootstrap", object.union(worker("v1.34.3", kubelet(null)), {"deployment": null})) == []
	every args in [provider("${PROVIDER}"), "${ARGS}", ["${ARG}"], [{"name": "${NAME}", "value": "external"}]] {
		count(rule.findings) == 0 with input as fixture.review_template("worker_bootstrap", worker("v1.34.3", kubelet(args)))
	}
}

on_rke2(spec) := count(result) if {
	plane := {"kind": "RKE2ControlPlane", "spec": object.union({"kubeadmConfigSpec": null}, spec)}
	result := rule.findings with input as fixture.review("control_plane", {"control_plane": plane})
}

test_rke2 if {
	on_rke2({}) == 1
	on_rke2({"serverConfig": {"cloudProviderName": "external"}}) == 0
	on_rke2({"agentConfig": {"kubelet": {"extraArgs": ["provider-id=azure:///vm"]}}}) == 0
}

test_placeholders if {
	every value, number in {"__PROVIDER__": 0, "$cloud": 0, "azure": 1} {
		count(rule.findings) == number with input as fixture.review("worker_bootstrap", {"worker_bootstrap": fixture.template({
			"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": [{"name": "cloud-provider", "value": value}]}},
			"preKubeadmCommands": ["sed s/__PROVIDER__/external/ /run/kubeadm/join.yaml | envsubst > /etc/azure.yaml"],
		})})
	}
}
