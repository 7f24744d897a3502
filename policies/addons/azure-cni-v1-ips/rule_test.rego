package rules.addons["azure-cni-v1-ips_test"]

import data.fixture
import data.rules.addons["azure-cni-v1-ips"] as rule

interfaces(counts) := {"networkInterfaces": [{"privateIPConfigs": n} | some n in counts]}

addresses(counts) := {"cni": null, "worker_vm": fixture.template(interfaces(counts))}

kubelet(args) := {"worker_bootstrap": fixture.template({"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": args}}})}

max_pods(value) := kubelet([{"name": "max-pods", "value": value}])

found(changes) := count(result) if result := rule.findings with input as fixture.review("worker_vm", changes)

test_fewer_addresses if {
	found(addresses([30])) == 1
	found(object.union(addresses([30]), max_pods("31"))) == 1
	changes := object.union(addresses([30]), kubelet({"max-pods": "31"}))
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "worker_vm", changes)
}

test_enough if {
	found(addresses([110])) == 0
	found(object.union(addresses([20, 10]), max_pods("30"))) == 0
}

test_signs_of_azure_cni if {
	found({"cni": null}) == 0
	found({"cni": {"spec": {"chartName": "azure-cni"}}}) == 1
}

on_cluster(changes) := {finding.key | some finding in rule.findings with input as fixture.review("cluster", changes)}

test_the_cluster_speaks_where_only_other_groups_show_azure_cni if {
	plane := {"cni": null, "control_plane_vm": fixture.template(interfaces([110]))}
	found(plane) == 0
	on_cluster(plane) == {"shop-md", "shop-mp"}
	on_cluster({"cni": null, "pool_vm": {"spec": {"template": interfaces([30])}}}) == {"shop", "shop-md"}
	on_cluster({"cni": null}) == set()
	on_cluster(object.union(plane, {"cni": {"spec": {"chartName": "azure-cni"}}})) == set()
}

test_another_cni if {
	found({"worker_vm": fixture.template(interfaces([30]))}) == 0
	found(object.union(addresses([30]), {"ccm": {"spec": {"chartName": "our-platform-bundle"}}})) == 0
}

test_unknown if {
	found(object.union(addresses([30]), {"worker_bootstrap": null})) == 0
	found(object.union(addresses([30]), {"worker_bootstrap": fixture.template({"files": [{"path": "/p", "content": "maxPods: 30"}]})})) == 0
	every changes in [
		object.union(addresses([30]), max_pods("${PODS}")),
		object.union(addresses([30]), kubelet(["${ARG}"])),
		addresses([30, "${IPS}"]),
	] {
		count(rule.findings) == 0 with input as fixture.review_template("worker_vm", changes)
	}
}

test_azure_cni_in_a_manifest if {
	images := ["mcr.microsoft.com/containernetworking/azure-cni:v1.5.16"]
	addons := [{"unknown": false, "images": images, "workloads": [{"os": "linux", "images": images}]}]
	count(rule.findings) == 1 with input as object.union(fixture.review("worker_vm", {}), {"addons": addons})
}
