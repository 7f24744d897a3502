package rules.bootstrap["feature-gate-invalid_test"]

import data.fixture
import data.rules.bootstrap["feature-gate-invalid"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

plane(version, config) := found("control_plane", {"control_plane": {"spec": {
	"version": version,
	"kubeadmConfigSpec": {"clusterConfiguration": config},
}}})

gates(version, value) := plane(version, {"scheduler": {"extraArgs": [{"name": "feature-gates", "value": value}]}})

test_removed if {
	fixture.only(gates("v1.32.0", "AllBeta=true, HPAContainerMetrics=true"), ["certain", "1.32 removed"])
	fixture.only(gates("v1.40.0", "kube:KMSv2=true"), ["certain", "removed"])
	kubelet := {"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": {"feature-gates": "CPUManager=true"}}}}
	review := fixture.review_of(fixture.v1beta1, "worker_bootstrap", {"worker_bootstrap": fixture.template(kubelet)})
	fixture.only(rule.findings, ["related", "kubelet"]) with input as review
}

test_locked if fixture.only(gates("v1.31.0", "HPAContainerMetrics=false"), ["certain", "locked to true"])

test_no_value if fixture.only(gates("v1.34.3", "NodeSwap"), ["certain", "true or false"])

test_not_in_the_table_only_warns if {
	fixture.only(gates("v1.34.3", "NodeSwop=true"), ["likely"])
	fixture.only(gates("v1.27.0", "ImageVolume=true"), ["likely", "1.31"])
}

test_kubeadm if {
	fixture.only(plane("v1.33.0", {"featureGates": {"EtcdLearnerMode": true}}), ["certain", "1.33 removed"])
	fixture.only(plane("v1.33.0", {"featureGates": {"NodeSwap": true}}), ["likely"])
	count(plane("v1.32.0", {"featureGates": {"EtcdLearnerMode": true}})) == 0
}

test_look_alikes if {
	count(gates("v1.31.0", "HPAContainerMetrics=true,")) == 0
	count(gates("v1.40.0", "NewGate=true,ImageVolume=true")) == 0
	count(gates("v1.34.3", "")) == 0
	args := [{"name": "feature-gates", "value": "HPAContainerMetrics=true"}, {"name": "emulated-version", "value": "1.31"}]
	count(plane("v1.32.0", {"apiServer": {"extraArgs": args}})) == 0
}

test_unknown if {
	count(gates("v1.34.3", "${GATES}")) == 0
	count(gates("${VERSION}", "KMSv2=true")) == 0
}

test_placeholders if {
	every value in ["NodeSwap=@@SWAP@@", "MORE_GATES"] {
		count(gates("v1.34.3", value)) == 1
		count(found("control_plane", {"control_plane": {"spec": {"kubeadmConfigSpec": {
			"clusterConfiguration": {"scheduler": {"extraArgs": [{"name": "feature-gates", "value": value}]}},
			"preKubeadmCommands": ["sed -i -e s/@@SWAP@@/true/ -e s/MORE_GATES// /run/kubeadm/kubeadm.yaml"],
		}}}})) == 0
	}
}

test_gates_of_the_client_library if {
	count(gates("v1.34.3", "WatchListClient=true,InOrderInformers=false,ClientsAllowCBOR=true")) == 0
	fixture.only(gates("v1.32.0", "InOrderInformers=true"), ["likely", "1.33"])
	fixture.only(gates("v1.36.1", "InOrderInformers=false"), ["locked to true"])
}
