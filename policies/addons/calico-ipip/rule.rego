# METADATA
# title: Calico uses IP-in-IP, which Azure drops
# description: >-
#   Azure's network carries no IP-in-IP packets, and that is Calico's default encapsulation. The nodes become
#   Ready, and pods cannot reach pods on other nodes. The cross-subnet mode, and a pool left at the operator's
#   default, which is the same with BGP disabled, are warnings. The rule is silent for VXLAN, for no encapsulation,
#   for IPv6 pools, and where Calico only enforces policy.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/503
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/504
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/addons.md
# - https://github.com/tigera/operator/blob/0b4837c24459216b5dde4a5427ab4ea8a6031825/pkg/controller/ippool/defaults.go
# custom:
#   kinds: [Cluster]
#   basis: related
#   symptoms:
#   - "DNS lookups and traffic between pods on different nodes: i/o timeout"
#   fix: "give each pool under installation.calicoNetwork.ipPools `encapsulation: VXLAN`"
package rules.addons["calico-ipip"]

import data.lib
import data.lib.known

findings contains finding(addon, pool.encapsulation) if {
	some addon in input.addons
	some pool in addon.values.installation.calicoNetwork.ipPools
	pool.encapsulation in {"IPIP", "IPIPCrossSubnet"}
	networks_pods(addon)
}

findings contains finding(addon, "default") if {
	some addon in input.addons
	object.get(addon, "chart", "tigera-operator") == "tigera-operator"
	addon.valuesComplete
	some pool in known.get(addon.values, ["installation", "calicoNetwork", "ipPools"], [{}])
	is_object(pool)
	object.get(pool, "encapsulation", "") == ""
	is_ipv4(pool)
	networks_pods(addon)
}

findings contains object.union(
	finding(addon, mode),
	{"fix": "set CALICO_IPV4POOL_IPIP to Never, CALICO_IPV4POOL_VXLAN to Always, and calico_backend to vxlan"},
) if {
	some addon in input.addons
	some workload in addon.workloads
	is_string(workload.env.CALICO_IPV4POOL_IPIP)
	object.get(workload.env, "NO_DEFAULT_POOLS", "false") == "false"
	not workload.env.CALICO_NETWORKING_BACKEND == "none"
	mode := {"always": "IPIP", "crosssubnet": "IPIPCrossSubnet"}[lower(workload.env.CALICO_IPV4POOL_IPIP)]
}

finding(addon, mode) := {
	"path": ["metadata", "labels"],
	"key": [addon.source.name, mode],
	"basis": modes[mode].basis,
	"message": sprintf("%s %s %s.", [addon.source.kind, addon.source.name, modes[mode].text]),
} if {
	lib.self_managed
}

modes := {
	"IPIP": {"basis": "related", "text": "sets Calico to IP-in-IP, which Azure drops, so pods will not reach other nodes"},
	"IPIPCrossSubnet": {
		"basis": "likely",
		"text": "sets Calico to IP-in-IP between subnets, which Azure drops, so pods will not reach nodes in another subnet",
	},
	"default": {"basis": "likely", "text": "leaves Calico at its default, IP-in-IP, which Azure drops, so pods will not reach other nodes"},
}

networks_pods(addon) if {
	configures_operator(addon)
	known.get(addon.values, ["installation", "enabled"], true) == true
	known.get(addon.values, ["installation", "cni", "type"], default_plugin(addon)) == "Calico"
}

configures_operator(addon) if addon.chart == "tigera-operator"

configures_operator(addon) if "Installation" in addon.kinds

default_plugin(addon) := "AzureVNET" if {
	addon.values.installation.kubernetesProvider == "AKS"
} else := "Calico"

# A pool without a literal range takes the Cluster's.
is_ipv4(pool) if {
	is_string(pool.cidr)
	not contains(pool.cidr, ":")
}

is_ipv4(pool) if {
	object.get(pool, "cidr", null) == null
	some block in known.get(input.object, ["spec", "clusterNetwork", "pods", "cidrBlocks"], [""])
	not contains(block, ":")
}
