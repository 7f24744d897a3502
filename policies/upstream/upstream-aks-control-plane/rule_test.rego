package rules.upstream["upstream-aks-control-plane_test"]

import data.fixture
import data.rules.upstream["upstream-aks-control-plane"] as rule

plane := fixture.aks.control_plane

template := fixture.template_of(plane)

labelled := object.union(plane, {"metadata": {"labels": {"cluster.x-k8s.io/cluster-name": "shop"}}})

upgraded := object.union(plane, {"status": {"autoUpgradeVersion": "v1.34.9"}})

# Each case is a manifest, a change to it, and the fields that are refused.
creations := [
	[plane, `{}`, ""],
	[template, `{}`, ""],
	[fixture.renamed(plane, "windows"), `{}`, "metadata.name"],
	[fixture.renamed(plane, "shop.eu"), `{}`, "metadata.name"],
	[plane, `{version: 1.34.3}`, ""],
	[template, `{version: v1.34}`, "version"],
	[plane, `{sshPublicKey: a}`, "sshPublicKey"],
	[labelled, `{dnsServiceIP: ""}`, "dnsServiceIP"],
	[plane, `{dnsPrefix: a}`, "dnsPrefix"],
	[
		plane,
		`{loadBalancerProfile: {managedOutboundIPs: 0, outboundIPs: [a]}}`,
		"loadBalancerProfile.managedOutboundIPs loadBalancerProfile.outboundIPs",
	],
	[plane, `{autoscalerProfile: {}}`, ""],
	[plane, `{autoscalerProfile: {scaleDownUtilizationThreshold: "1.5"}}`, "autoscalerProfile.scaleDownUtilizationThreshold"],
	[plane, `{extensions: [{name: a, extensionType: a, version: "1"}]}`, "extensions.0.version"],
	[
		plane,
		`{extensions: [{name: a, extensionType: a, scope: {scopeType: Cluster, targetNamespace: a}}]}`,
		"extensions.0.scope.releaseNamespace extensions.0.scope.targetNamespace",
	],
	[plane, `{securityProfile: {workloadIdentity: {enabled: true}}}`, "securityProfile.workloadIdentity"],
	[plane, `{securityProfile: {azureKeyVaultKms: {}}}`, "securityProfile.azureKeyVaultKms"],
	[
		plane,
		`{identity: {type: UserAssigned, userAssignedIdentityResourceID: a}, securityProfile: {azureKeyVaultKms: {keyVaultResourceID: a}}}`,
		"securityProfile.azureKeyVaultKms.keyVaultResourceID",
	],
	[
		plane,
		`{identity: {type: "${TYPE}"}, securityProfile: {azureKeyVaultKms: {keyVaultNetworkAccess: Private}}}`,
		"securityProfile.azureKeyVaultKms.keyVaultResourceID",
	],
	[plane, `{networkDataplane: cilium}`, "networkDataplane"],
	[plane, `{networkDataplane: cilium, networkPolicy: cilium, networkPluginMode: overlay}`, ""],
	[plane, `{networkDataplane: cilium, networkPolicy: "${POLICY}", networkPluginMode: "${MODE}"}`, ""],
	[plane, `{networkPlugin: kubenet, networkPluginMode: overlay}`, "networkPluginMode"],
	[plane, `{apiServerAccessProfile: {authorizedIPRanges: [192.0.2.1]}}`, "apiServerAccessProfile.authorizedIPRanges.0"],
	[plane, `{apiServerAccessProfile: {privateDNSZone: /privateDnsZones/private.a.azmk8s.io}}`, "apiServerAccessProfile.privateDNSZone"],
	[plane, `{apiServerAccessProfile: {privateDNSZone: a}}`, "apiServerAccessProfile.privateDNSZone"],
	[plane, `{virtualNetwork: {cidrBlock: 10.0.0.0/16}}`, "virtualNetwork.cidrBlock"],
	[plane, `{virtualNetwork: {cidrBlock: a, subnet: {cidrBlock: a}}}`, "virtualNetwork.cidrBlock virtualNetwork.subnet.cidrBlock"],
	[plane, `{virtualNetwork: {subnet: {privateEndpoints: [{name: a}]}}}`, ""],
	[labelled, `{virtualNetwork: {subnet: {privateEndpoints: [{name: a}]}}}`, "virtualNetwork.subnet.privateEndpoints.0"],
	[plane, `{fleetsMember: {name: A}}`, "fleetsMember.name"],
	[plane, `{identity: {type: UserAssigned}}`, "identity.userAssignedIdentityResourceID"],
	[plane, `{identity: {userAssignedIdentityResourceID: a}}`, "identity.type"],
	[plane, `{disableLocalAccounts: false}`, "disableLocalAccounts"],
	[template, `{disableLocalAccounts: false}`, ""],
]

test_creation[i] if {
	some i, [manifest, change, want] in creations
	fixture.fields(rule.findings) == want with input as fixture.creation(manifest, change)
}

updates := [
	[plane, `{}`, `{location: uksouth}`, "location"],
	[plane, `{}`, `{dnsPrefix: shop, nodeResourceGroupName: MC_shop_shop_westeurope}`, ""],
	[plane, `{}`, `{dnsPrefix: store}`, "dnsPrefix"],
	[plane, `{}`, `{networkPluginMode: overlay}`, ""],
	[plane, `{networkPolicy: azure}`, `{networkPolicy: azure, networkPluginMode: overlay}`, "networkPluginMode"],
	[template, `{}`, `{version: v1.34.2}`, "version"],
	[plane, `{}`, `{version: v1.35.0}`, ""],
	[upgraded, `{}`, `{version: v1.34.4}`, "version"],
	[plane, `{aadProfile: {managed: true, adminGroupObjectIDs: [a]}}`, `{}`, "aadProfile"],
	[
		plane,
		`{aadProfile: {managed: true, adminGroupObjectIDs: [a]}}`,
		`{aadProfile: {managed: false}}`,
		"aadProfile.adminGroupObjectIDs aadProfile.managed",
	],
	[plane, `{oidcIssuerProfile: {enabled: true}}`, `{oidcIssuerProfile: {}}`, "oidcIssuerProfile.enabled"],
	[plane, `{autoUpgradeProfile: {upgradeChannel: patch}}`, `{}`, "autoUpgradeProfile.upgradeChannel"],
	[plane, `{addonProfiles: [{name: a}]}`, `{}`, "addonProfiles"],
	[plane, `{}`, `{sshPublicKey: ""}`, "sshPublicKey"],
	[plane, `{sshPublicKey: ""}`, `{sshPublicKey: "", additionalTags: {a: b}}`, ""],
	[plane, `{fleetsMember: {name: a}}`, `{fleetsMember: {name: b}}`, "fleetsMember.name"],
	[
		plane,
		`{extensions: [{name: a, extensionType: a, plan: {product: a}}]}`,
		`{extensions: [{name: a, extensionType: a, plan: {product: b}, identity: SystemAssigned}]}`,
		"extensions.0.identity extensions.0.plan.name",
	],
	[
		plane,
		`{extensions: [{name: a, extensionType: a, scope: {scopeType: Cluster, releaseNamespace: a}}]}`,
		`{extensions: [{name: a, extensionType: a}]}`,
		"extensions.0.scope",
	],
]

test_update[i] if {
	some i, [manifest, before, after, want] in updates
	fixture.fields(rule.findings) == want with input as fixture.update(manifest, before, after)
}
