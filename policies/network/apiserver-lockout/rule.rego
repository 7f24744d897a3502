# METADATA
# title: The security rules shut the API server off
# description: >-
#   CAPZ adds a rule at priority 2201 that allows the API server's port, unless the destinationPorts of some rule
#   of the control plane's subnet is exactly that port. A Deny from `*` with a lower number overrules it. Behind a
#   public load balancer the nodes too arrive from a public address, so allowing only private ranges is a warning.
#   CAPZ leaves the rules of an existing VNet alone, so the rule is silent for one that has an ID or lies in another
#   resource group, and only warns for one with a name of its own that CAPZ has not yet tagged as its own.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/3375
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/3376
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/scope/cluster.go
# custom:
#   kinds: [AzureCluster]
#   basis: related
#   symptoms: [i/o timeout]
#   fix: allow the API server's port from the management cluster and from the nodes, ahead of any Deny
package rules.network["apiserver-lockout"]

import data.lib
import data.lib.apiserver

findings contains {
	"path": array.concat(path, [i]),
	"key": "denied",
	"basis": lib.vnet_basis,
	"message": sprintf("the rule %v denies port %v ahead of any that allows it, so nothing will reach the API server.", [name, port]),
	"fix": sprintf("add a rule with a priority below %v that allows port %v from the management cluster and the nodes", [cutoff, port]),
} if {
	judged
	count(sources) == 0
	some i, rule in denials
	rule.priority == cutoff
	name := rule.name
}

findings contains {
	"path": path,
	"key": "private",
	"basis": "likely",
	"message": sprintf("no public address may reach port %v, but behind a public load balancer even the nodes arrive from one.", [port]),
	"fix": sprintf("allow port %v from the public addresses of the management cluster and of the nodes", [port]),
} if {
	judged
	apiserver.type == "Public"
	not shut
	not has_private_frontend
	every source in sources {
		regex.match(`^(VirtualNetwork$|AzureLoadBalancer$|10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|(?i:f[cd]\w\w:))`, source)
	}
}

port := apiserver.port

path := array.concat(apiserver.subnet.path, ["securityGroup", "securityRules"])

judged if {
	input.object.spec.networkSpec.subnets[_].securityGroup.securityRules[0]
	apiserver.security_rules[0]
	apiserver.port
	apiserver.type
	apiserver.in_managed_vnet
}

shut if {
	count(denials) > 0
	count(sources) == 0
}

has_private_frontend if input.object.spec.networkSpec.apiServerLB.frontendIPs[_].privateIP

denials[i] := rule if {
	some i, rule in apiserver.security_rules
	rule.action == "Deny"
	rule.priority
	apiserver.covers(rule, port)
	rule.source in {"*", "0.0.0.0/0"}
	rule.destination in {"*", "0.0.0.0/0", "VirtualNetwork"}
	rule.sourcePorts == "*"
}

# No connection gets past this priority. Azure's own last rule denies at 65500.
cutoff := min({65500} | {rule.priority | some rule in denials})

# Where connections to the API server may come from.
sources contains source if {
	some rule in apiserver.security_rules
	object.get(rule, "action", "Allow") == "Allow"
	object.get(rule, "priority", 0) < cutoff
	apiserver.covers(rule, port)
	some source in array.concat([rule.source | rule.source], object.get(rule, "sources", []))
}

sources contains "*" if {
	cutoff > 2201
	not sprintf("%v", [port]) in {rule.destinationPorts | some rule in apiserver.security_rules}
}
