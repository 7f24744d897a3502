# METADATA
# title: CAPZ will refuse the AKS control plane or its template
# description: >-
#   What the webhooks of CAPZ v1.26.0 refuse in an AzureManagedControlPlane or its template, once they have set their
#   defaults: the version, network, identity, security and autoscaler settings, extensions, a change to a field that is
#   fixed, and the removal of a profile that can only be turned off. It runs on files, and on what a ClusterClass renders.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremanagedcontrolplane_validation.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremanagedcontrolplane_webhook.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremanagedcontrolplanetemplate_webhook.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/api/v1beta1/azuremanagedcontrolplane_default.go
# custom:
#   kinds: [AzureManagedControlPlane, AzureManagedControlPlaneTemplate]
#   basis: certain
#   symptoms:
#   - field version cannot be downgraded
#   - cilium dataplane requires network policy cilium
#   - pre-existing virtual networks CIDR block should contain the subnet CIDR block
#   - DisableLocalAccounts should be set only for AAD enabled clusters
#   fix: correct the field that the message names
package rules.upstream["upstream-aks-control-plane"]

import data.upstream.aks_changes
import data.upstream.aks_defaults
import data.upstream.capz
import data.upstream.endpoints

spec := aks_defaults.applied(capz.given)

findings contains found if {
	capz.updating
	some found in aks_changes.refusals
}

findings contains found if {
	not capz.template
	some found in plane_faults
}

findings contains capz.refusal_at(["metadata", "name"], "holds a word that AKS reserves", "leave out 'microsoft' and 'windows'") if {
	is_string(capz.metadata.name)
	regex.match(`microsoft|windows`, capz.metadata.name)
}

findings contains capz.misfit(["version"], capz.get(spec, ["version"], ""), {
	"pattern": `^v?(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)[-\w.+]*$`,
	"words": "a version in full, as in v1.34.3",
})

findings contains capz.out_of_range(["loadBalancerProfile", key], value, least, most) if {
	some key, value in spec.loadBalancerProfile
	[least, most] := {"managedOutboundIPs": [1, 100], "allocatedOutboundPorts": [0, 64000], "idleTimeoutInMinutes": [4, 120]}[key]
}

findings contains capz.refusal(["loadBalancerProfile", keys[1]], $"is set beside {keys[0]}", "keep one of the two") if {
	keys := [key | some key in ["managedOutboundIPs", "outboundIPPrefixes", "outboundIPs"]; capz.has(spec.loadBalancerProfile, [key])]
}

findings contains capz.misfit(["autoscalerProfile", key], value, form) if {
	some key, value in spec.autoscalerProfile
	form := autoscaler_forms[key]
}

findings contains capz.refusal(["extensions", i, "version"], "would be upgraded anyway", "set autoUpgradeMinorVersion to false") if {
	some i, extension in spec.extensions
	capz.has(extension, ["version"])
	capz.get(extension, ["autoUpgradeMinorVersion"], true)
}

findings contains capz.refusal(["extensions", i, "scope", needed], $"is not set for the scope {scope.scopeType}", "set it") if {
	some i, extension in spec.extensions
	scope := extension.scope
	needed := scope_fields[scope.scopeType]
	capz.lacks(scope, [needed])
}

findings contains capz.refusal(["extensions", i, "scope", key], $"is for the scope {type} only", "remove it") if {
	some i, extension in spec.extensions
	some type, key in scope_fields
	capz.has(extension.scope, [key])
	capz.get(extension.scope, ["scopeType"], type) != type
}

findings contains capz.refusal(field, $"needs {capz.spelt(other)} to be {value}", $"set that to {value}, or remove this") if {
	some [field, when, other, value, if_absent] in needs
	capz.has(spec, field)
	when in {object.get(spec, field, null), "set"}
	capz.get(spec, other, if_absent) != value
}

findings contains capz.refusal(vault, "is not set for a private vault", "give the ID of the key vault") if {
	spec.securityProfile.azureKeyVaultKms.keyVaultNetworkAccess == "Private"
	capz.get(spec, vault, "") == ""
}

findings contains capz.refusal(vault, "is set for a public vault", "remove it, or set keyVaultNetworkAccess to Private") if {
	spec.securityProfile.azureKeyVaultKms.keyVaultNetworkAccess == "Public"
	capz.get(spec, vault, "") != ""
}

findings contains capz.bad_range(["apiServerAccessProfile", "authorizedIPRanges", i], block) if {
	some i, block in spec.apiServerAccessProfile.authorizedIPRanges
}

findings contains capz.misfit(["apiServerAccessProfile", "privateDNSZone"], spec.apiServerAccessProfile.privateDNSZone, {
	"pattern": `(?i)^(system|none)$|privatednszones/([a-z0-9-]{1,32}\.)?private(link)?\.[a-z0-9]+\.azmk8s\.io$`,
	"words": "System, None, or the ID of a zone that is named as privatelink.westeurope.azmk8s.io",
})

findings contains capz.refusal(["apiServerAccessProfile", "privateDNSZone"], "is of no use", "set enablePrivateCluster to true") if {
	profile := spec.apiServerAccessProfile
	contains(lower(capz.get(profile, ["privateDNSZone"], "")), "privatednszones/")
	capz.get(profile, ["enablePrivateCluster"], false) == false
}

findings contains capz.bad_range(["virtualNetwork", "cidrBlock"], spec.virtualNetwork.cidrBlock)

findings contains capz.bad_range(["virtualNetwork", "subnet", "cidrBlock"], subnet.cidrBlock)

findings contains capz.refusal(["virtualNetwork", "cidrBlock"], $"does not hold the subnet's range, {subnet.cidrBlock}", fix) if {
	capz.start(spec.virtualNetwork.cidrBlock)
	not capz.may_lie_in(capz.start(subnet.cidrBlock), [spec.virtualNetwork.cidrBlock])
	fix := "set virtualNetwork.subnet.cidrBlock to a range within it"
}

# CAPZ looks at these only once the object has the label of its cluster.
findings contains capz.refusal(["dnsServiceIP"], "is empty", "remove it, or give an address") if {
	spec.dnsServiceIP == ""
	capz.metadata.labels["cluster.x-k8s.io/cluster-name"]
}

findings contains found if {
	capz.metadata.labels["cluster.x-k8s.io/cluster-name"]
	some found in endpoints.refusals(["virtualNetwork", "subnet"], subnet, [subnet.cidrBlock])
}

# The CRD has patterns for the others.
autoscaler_forms := {
	"maxEmptyBulkDelete": {"pattern": `^(\+?\d+|-0+)$`, "words": "a whole number"},
	"maxTotalUnreadyPercentage": {"pattern": `^0*(\d\d?|100)$`, "words": "a whole number from 0 to 100"},
	"newPodScaleUpDelay": {"pattern": `^$|^[-+]?(0|((\d+\.?\d*|\.\d+)([nuµμm]?s|m|h))+)$`, "words": "a duration, such as 10s"},
	"scaleDownUtilizationThreshold": {"pattern": `^\+?0*(0\.?|\.\d+|1\.?0*)$|^[\d.]+[eE]`, "words": "a number from 0 to 1"},
}

scope_fields := {"Cluster": "releaseNamespace", "Namespace": "targetNamespace"}

# While a field is set, or has a certain value, another field needs a value. Last is what the other counts as if absent.
needs := [
	[["securityProfile", "azureKeyVaultKms"], "set", ["identity", "type"], "UserAssigned", ""],
	[["securityProfile", "workloadIdentity"], "set", ["oidcIssuerProfile", "enabled"], true, false],
	[["networkPolicy"], "cilium", ["networkDataplane"], "cilium", "cilium"],
	[["networkDataplane"], "cilium", ["networkPluginMode"], "overlay", ""],
	[["networkDataplane"], "cilium", ["networkPolicy"], "cilium", ""],
]

vault := ["securityProfile", "azureKeyVaultKms", "keyVaultResourceID"]

subnet := spec.virtualNetwork.subnet

# The checks that a template is spared.

plane_faults contains capz.bad_ssh_key(["sshPublicKey"])

plane_faults contains capz.misfit(["dnsPrefix"], capz.given.dnsPrefix, dns_prefix)

plane_faults contains capz.refusal_at(["metadata", "name"], "is no DNS prefix", $"set spec.dnsPrefix to {dns_prefix.words}") if {
	capz.lacks(capz.given, ["dnsPrefix"])
	capz.misfit([], spec.dnsPrefix, dns_prefix)
}

plane_faults contains capz.misfit(["fleetsMember", "name"], spec.fleetsMember.name, {
	"pattern": `^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`,
	"words": "lower-case letters, digits and '-', with a letter or digit at each end",
})

plane_faults contains capz.refusal(["identity", "userAssignedIdentityResourceID"], "is not set", "give the ID of the identity") if {
	spec.identity.type == "UserAssigned"
	capz.lacks(spec.identity, ["userAssignedIdentityResourceID"])
}

plane_faults contains capz.refusal(["identity", "type"], "is not UserAssigned, though an identity is given", "set it to UserAssigned") if {
	capz.has(spec.identity, ["userAssignedIdentityResourceID"])
	capz.get(spec.identity, ["type"], "") != "UserAssigned"
}

plane_faults contains capz.refusal(["networkPluginMode"], "is overlay beside kubenet", "remove it, or set networkPlugin to azure") if {
	spec.networkPluginMode == "overlay"
	spec.networkPlugin == "kubenet"
}

plane_faults contains capz.refusal(["disableLocalAccounts"], "is set without aadProfile", "add aadProfile, or remove it") if {
	capz.has(spec, ["disableLocalAccounts"])
	capz.lacks(spec, ["aadProfile"])
}

dns_prefix := {
	"pattern": `^[a-zA-Z0-9][a-zA-Z0-9-]{0,52}[a-zA-Z0-9]$`,
	"words": "2 to 54 letters, digits and '-', with a letter or digit at each end",
}
