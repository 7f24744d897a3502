# METADATA
# title: The cloud provider chart describes another cluster
# description: >-
#   The cloud-provider-azure chart does not read the Cluster. Unless told otherwise, it gives nodes ranges out of
#   10.244.0.0/16, and looks for the load balancer of a cluster called `kubernetes`. It also looks for
#   certificates where Azure Linux and Flatcar have only links, and for a node label that only kubeadm's control plane has.
#   The rule is silent for values that a template computes, and
#   about the range when `allocateNodeCidrs` and `configureCloudRoutes` are both false.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2852
# - https://github.com/kubernetes-sigs/cloud-provider-azure/blob/master/helm/cloud-provider-azure/values.yaml
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/templates/addons/cluster-api-helm/cloud-provider-azure.yaml
# - https://github.com/kubernetes-sigs/cloud-provider-azure/issues/5339
# - https://github.com/rancher/turtles/issues/2661
# custom:
#   kinds: [Cluster]
#   basis: likely
#   symptoms:
#   - is out the range of cluster cidr
#   - "x509: certificate signed by unknown authority"
#   - didn't match Pod's node affinity/selector
#   fix: take infra.clusterName and cloudControllerManager.clusterCIDR from the Cluster
package rules.addons["ccm-chart-values"]

import data.facts
import data.lib
import data.lib.known

findings contains {
	"path": ["spec", "clusterNetwork", "pods", "cidrBlocks"],
	"key": ["clusterCIDR", addon.source.name],
	"message": sprintf(
		"%s %s gives the cloud provider the pod range %s and not %s, so nodes will get the wrong ranges and routes.",
		[addon.source.kind, addon.source.name, cidr, wanted],
	),
	"fix": sprintf("set cloudControllerManager.clusterCIDR to %s in the chart's values", [wanted]),
} if {
	pods := input.object.spec.clusterNetwork.pods.cidrBlocks
	count(pods) > 0
	every block in pods {
		is_string(block)
	}
	some addon in charts
	cidr := object.get(addon.values, ["cloudControllerManager", "clusterCIDR"], facts.ccm.default_cidr)
	is_string(cidr)
	sort(split(replace(cidr, " ", ""), ",")) != sort(pods)
	in_force(addon, ["cloudControllerManager", "clusterCIDR"])
	some use in ["allocateNodeCidrs", "configureCloudRoutes"]
	known.chart_value(addon, ["cloudControllerManager", use], true) in {true, "true"}
	wanted := concat(",", pods)
}

findings contains {
	"path": ["metadata", "name"],
	"key": ["clusterName", addon.source.name],
	"message": sprintf(
		"%s %s tells the cloud provider that this cluster is called %q, so it will manage load balancers under the wrong name.",
		[addon.source.kind, addon.source.name, name],
	),
	"fix": sprintf("set infra.clusterName to %s in the chart's values", [input.object.metadata.name]),
} if {
	some addon in charts
	name := object.get(addon.values, ["infra", "clusterName"], facts.ccm.default_cluster_name)
	is_string(name)
	name != input.object.metadata.name
	in_force(addon, ["infra", "clusterName"])
}

findings contains {
	"path": ["metadata", "labels"],
	"key": ["caCertDir", addon.source.name],
	"message": sprintf(
		"%s %s leaves caCertDir at its default, so on %s the cloud provider will trust no certificate of Azure's.",
		[addon.source.kind, addon.source.name, distribution],
	),
	"fix": sprintf("set cloudControllerManager.caCertDir to %s in the chart's values", [folder]),
} if {
	some addon in charts
	some group in input.groups
	group.infrastructure.spec.template.spec.image
	lib.is_control_plane(group.owner)
	distribution := lib.distribution(lib.vm_spec(group.infrastructure))
	folder := facts.ccm.certificates[distribution]
	default_dir := facts.ccm.default_certificates
	known.chart_value(addon, ["cloudControllerManager", "caCertDir"], default_dir) == default_dir
	in_force(addon, ["cloudControllerManager", "caCertDir"])
}

findings contains {
	"path": ["spec", "controlPlaneRef"],
	"key": ["nodeSelector", addon.source.name],
	"message": sprintf(
		"%s %s selects nodes by kubeadm's control plane label, which a %s gives none, so the cloud provider will never be scheduled.",
		[addon.source.kind, addon.source.name, kind],
	),
	"fix": sprintf("set %s to %s under cloudControllerManager.nodeSelector in the chart's values", [role, value]),
} if {
	kind := input.object.spec.controlPlaneRef.kind
	value := role_value(kind)
	some addon in charts
	known.chart_value(addon, ["cloudControllerManager", "nodeSelector", role], "") == ""
	in_force(addon, ["cloudControllerManager", "nodeSelector"])
}

role := "node-role.kubernetes.io/control-plane"

role_value(kind) := `"true"` if kind in facts.ccm.role_is_true

role_value(kind) := "null" if kind in facts.ccm.hosted

charts := [addon | some addon in input.addons; addon.chart == facts.ccm.chart]

in_force(addon, path) if {
	lib.self_managed
	object.get(addon.values, ["cloudControllerManager", "enabled"], true) == true
	known.chart_value(addon, path, "default")
}
