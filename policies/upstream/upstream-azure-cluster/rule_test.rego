package rules.upstream["upstream-azure-cluster_test"]

import data.fixture
import data.rules.upstream["upstream-azure-cluster"] as rule

cluster := fixture.v1beta2.azure_cluster

template := fixture.template_of(object.union(cluster, {"spec": {"networkSpec": {"subnets": [
	{"name": "control-plane", "role": "control-plane"},
	{"name": "nodes", "role": "node"},
]}}}))

# Each case is a manifest, a change to it, and the fields that are refused.
creations := [
	[cluster, `{}`, ""],
	[template, `{}`, ""],
	[fixture.renamed(cluster, "shop.eu"), `{}`, "metadata.name"],
	[fixture.renamed(cluster, "${NAME}"), `{}`, ""],
	[cluster, `{identityRef: null}`, "identityRef"],
	[cluster, `{identityRef: {kind: Secret}}`, "identityRef.kind"],
	[cluster, `{resourceGroup: a b}`, "resourceGroup"],
	[cluster, `{networkSpec: {vnet: {resourceGroup: a b}}}`, "networkSpec.vnet.resourceGroup"],
	[cluster, `{cloudProviderConfigOverrides: {}}`, "cloudProviderConfigOverrides"],
	[cluster, `{bastionSpec: {azureBastion: {enableTunneling: true}}}`, "bastionSpec.azureBastion.sku"],
	[cluster, `{networkSpec: {vnet: {cidrBlocks: [10.0.0.0]}}}`, "networkSpec.vnet.cidrBlocks.0"],
	[cluster, `{networkSpec: {vnet: {cidrBlocks: [10.0.0.0/16]}}}`, "networkSpec.vnet.cidrBlocks"],
	[cluster, `{networkSpec: {vnet: {cidrBlocks: [172.16.0.0/16, "${RANGE}"]}}}`, ""],
	[cluster, `{networkSpec: {vnet: {cidrBlocks: [10.0.0.0/16]}, subnets: [{name: a, role: cluster}]}}`, ""],
	[
		cluster,
		`{networkSpec: {vnet: {peerings: [{remoteVnetName: a}, {remoteVnetName: a, resourceGroup: shop}]}}}`,
		"networkSpec.vnet.peerings.1",
	],
	[cluster, `{networkSpec: {subnets: [{name: a, role: node, cidrBlocks: [172.16.0.0/16]}]}}`, "networkSpec.subnets.0.cidrBlocks.0"],
	[cluster, `{networkSpec: {subnets: [{name: a, role: node, cidrBlocks: [x]}]}}`, "networkSpec.subnets.0.cidrBlocks.0"],
	[cluster, `{networkSpec: {subnets: [{name: a b, role: node}]}}`, "networkSpec.subnets.0.name"],
	[cluster, `{networkSpec: {subnets: [{role: bastion}]}}`, "networkSpec.subnets.0.name"],
	[cluster, `{networkSpec: {subnets: [{role: node}, {name: shop-node-subnet-1, role: node}]}}`, "networkSpec.subnets.1.name"],
	[cluster, `{networkSpec: {subnets: [{name: a, role: control-plane}, {name: b, role: control-plane}]}}`, "networkSpec.subnets.1.role"],
	[template, `{networkSpec: {subnets: [{name: a, role: node}]}}`, "networkSpec.subnets"],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, securityGroup: {securityRules: [{name: a}]}}]}}`,
		"networkSpec.subnets.0.securityGroup.securityRules.0.priority",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, securityGroup: {securityRules: [{priority: 100, source: a, sources: [b]}]}}]}}`,
		"networkSpec.subnets.0.securityGroup.securityRules.0.source",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, serviceEndpoints: [{service: Storage}]}]}}`,
		"networkSpec.subnets.0.serviceEndpoints.0.locations networkSpec.subnets.0.serviceEndpoints.0.service",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, serviceEndpoints: [{service: Microsoft.Sql, locations: [West]}]}]}}`,
		"networkSpec.subnets.0.serviceEndpoints.0.locations.0",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, serviceEndpoints: [{service: Microsoft.Sql, locations: ["*", "*"]}]}]}}`,
		"networkSpec.subnets.0.serviceEndpoints.0.locations.1",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, privateEndpoints: [{name: a b}]}]}}`,
		"networkSpec.subnets.0.privateEndpoints.0 networkSpec.subnets.0.privateEndpoints.0.name",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, privateEndpoints: [{name: a, privateLinkServiceConnections: [{}]}]}]}}`,
		"networkSpec.subnets.0.privateEndpoints.0.privateLinkServiceConnections.0.privateLinkServiceID",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, privateEndpoints: [{name: a, privateIPAddresses: [10.1.0.9, 10.2.0.9]}]}]}}`,
		"networkSpec.subnets.0.privateEndpoints.0 networkSpec.subnets.0.privateEndpoints.0.privateIPAddresses.1",
	],
	[cluster, `{networkSpec: {apiServerLB: {sku: Basic}}}`, "networkSpec.apiServerLB.sku"],
	[cluster, `{networkSpec: {apiServerLB: {type: internal}}}`, "networkSpec.apiServerLB.type"],
	[template, `{networkSpec: {apiServerLB: {idleTimeoutInMinutes: 31}}}`, "networkSpec.apiServerLB.idleTimeoutInMinutes"],
	[cluster, `{networkSpec: {apiServerLB: {frontendIPsCount: 2}}}`, "networkSpec.apiServerLB.frontendIPsCount"],
	[cluster, `{networkSpec: {apiServerLB: {frontendIPs: [{name: a}]}}}`, "networkSpec.apiServerLB.frontendIPs"],
	[cluster, `{networkSpec: {apiServerLB: {frontendIPs: [{name: a, publicIP: {name: a}}, {name: b, privateIP: 10.0.0.9}]}}}`, ""],
	[
		cluster,
		`{networkSpec: {apiServerLB: {type: Internal, frontendIPs: [{name: a, publicIP: {name: a}}]}}}`,
		"networkSpec.apiServerLB.frontendIPs networkSpec.apiServerLB.frontendIPs.0.publicIP",
	],
	[
		cluster,
		`{networkSpec: {apiServerLB: {type: Internal, frontendIPs: [{name: a, privateIP: 10.1.0.9}]}}}`,
		"networkSpec.apiServerLB.frontendIPs.0.privateIP",
	],
	[cluster, `{networkSpec: {apiServerLB: {type: Internal, frontendIPs: [{name: a, privateIP: "${IP}"}]}}}`, ""],
	[
		cluster,
		`{networkSpec: {apiServerLB: {type: Internal}, subnets: [{role: control-plane, cidrBlocks: [10.9.0.0/16]}]}}`,
		"networkSpec.apiServerLB.frontendIPs",
	],
	[cluster, `{networkSpec: {apiServerLB: {frontendIPs: [{publicIP: {name: a}}]}}}`, "networkSpec.apiServerLB.frontendIPs.0.name"],
	[cluster, `{networkSpec: {controlPlaneOutboundLB: {}}}`, "networkSpec.controlPlaneOutboundLB"],
	[
		cluster,
		`{networkSpec: {apiServerLB: {type: Internal}, controlPlaneOutboundLB: {frontendIPsCount: 17}}}`,
		"networkSpec.controlPlaneOutboundLB.frontendIPsCount",
	],
	[cluster, `{networkSpec: {nodeOutboundLB: {frontendIPsCount: 17}}}`, ""],
	[cluster, `{networkSpec: {nodeOutboundLB: {frontendIPsCount: -1}}}`, "networkSpec.nodeOutboundLB.frontendIPsCount"],
	[
		cluster,
		`{networkSpec: {vnet: {cidrBlocks: ["::/0"]}, subnets: [{role: cluster, cidrBlocks: ["::/64"]}]}}`,
		"",
	],
	[
		cluster,
		`{controlPlaneEnabled: false, networkSpec: {vnet: {cidrBlocks: ["::/0"]}, subnets: [{role: cluster, cidrBlocks: ["::/64"]}]}}`,
		"controlPlaneEnabled",
	],
	[cluster, `{networkSpec: {privateDNSZoneName: a.example}}`, "networkSpec.privateDNSZoneName"],
	[cluster, `{networkSpec: {apiServerLB: {type: Internal}, privateDNSZoneName: 10.0.0.1}}`, "networkSpec.privateDNSZoneName"],
	[cluster, `{networkSpec: {privateDNSZoneResourceGroup: a}}`, "networkSpec.privateDNSZoneResourceGroup"],
]

test_creation[i] if {
	some i, [manifest, change, want] in creations
	fixture.fields(rule.findings) == want with input as fixture.creation(manifest, change)
}

updates := [
	[cluster, `{}`, `{location: uksouth}`, "location"],
	[cluster, `{}`, `{location: "${LOCATION}"}`, ""],
	[cluster, `{}`, `{resourceGroup: shop}`, ""],
	[cluster, `{}`, `{resourceGroup: store}`, "resourceGroup"],
	[cluster, `{}`, `{controlPlaneEndpoint: {host: a, port: 6443}}`, ""],
	[cluster, `{controlPlaneEndpoint: {host: a}}`, `{controlPlaneEndpoint: {host: b}}`, "controlPlaneEndpoint.host"],
	[cluster, `{}`, `{bastionSpec: {azureBastion: {}}}`, ""],
	[cluster, `{bastionSpec: {azureBastion: {}}}`, `{bastionSpec: {azureBastion: {sku: Standard}}}`, "bastionSpec.azureBastion.sku"],
	[cluster, `{}`, `{networkSpec: {apiServerLB: {type: Public, name: shop-public-lb}}}`, ""],
	[
		cluster,
		`{networkSpec: {apiServerLB: {availabilityZones: ["1", "2"]}}}`,
		`{networkSpec: {apiServerLB: {availabilityZones: ["2", "1"]}}}`,
		"",
	],
	[cluster, `{}`, `{networkSpec: {apiServerLB: {availabilityZones: ["1"]}}}`, "networkSpec.apiServerLB.availabilityZones"],
	[
		cluster,
		`{networkSpec: {apiServerLB: {type: Internal}}}`,
		`{networkSpec: {apiServerLB: {type: Internal, frontendIPs: [{name: a, privateIP: 10.0.0.9}]}}}`,
		"networkSpec.apiServerLB.frontendIPs.0.privateIP",
	],
	[
		cluster,
		`{networkSpec: {vnet: {cidrBlocks: ["::/0"]}, subnets: [{role: cluster, cidrBlocks: ["::/64"]}]}}`,
		`{networkSpec: {vnet: {cidrBlocks: ["::/0"]}, subnets: [{role: cluster, cidrBlocks: ["::/64"]}], nodeOutboundLB: {name: a}}}`,
		"networkSpec.nodeOutboundLB.name",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, natGateway: {name: a}}]}}`,
		`{networkSpec: {subnets: [{name: a, role: node, natGateway: {name: b}}]}}`,
		"networkSpec.subnets.0.natGateway.name",
	],
	[
		cluster,
		`{networkSpec: {vnet: {tags: {sigs.k8s.io_cluster-api-provider-azure_cluster_shop: owned}}, subnets: [{name: a, role: node}]}}`,
		`{networkSpec: {subnets: [{name: a, role: node, cidrBlocks: [10.2.0.0/16]}]}}`,
		"networkSpec.subnets.0.cidrBlocks",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node}]}}`,
		`{networkSpec: {subnets: [{name: b, role: node}, {name: a, role: node}]}}`,
		"",
	],
	[
		cluster,
		`{networkSpec: {apiServerLB: {type: Internal}, controlPlaneOutboundLB: {}}}`,
		`{networkSpec: {apiServerLB: {type: Internal}, controlPlaneOutboundLB: {sku: Basic}}}`,
		"",
	],
	[
		cluster,
		`{networkSpec: {subnets: [{name: a, role: node, routeTable: {name: a}}, {name: b, role: control-plane}]}}`,
		`{networkSpec: {subnets: [{name: a, role: node}, {name: b, role: control-plane}]}}`,
		"networkSpec.subnets.0.routeTable.name",
	],
	[template, `{}`, `{additionalTags: {a: b}}`, "additionalTags.a"],
	[template, `{}`, `{networkSpec: {vnet: {cidrBlocks: [10.0.0.0/8]}}}`, ""],
]

test_update[i] if {
	some i, [manifest, before, after, want] in updates
	fixture.fields(rule.findings) == want with input as fixture.update(manifest, before, after)
}

test_what_capz_wrote_into_a_subnet_stays if {
	vnet := "vnet: {cidrBlocks: [172.16.0.0/16]}"
	stored := concat("", ["{networkSpec: {", vnet, ", subnets: [{name: a, role: cluster, id: x, cidrBlocks: [172.16.1.0/24]}]}}"])
	written := concat("", ["{networkSpec: {", vnet, ", subnets: [{name: a, role: cluster}]}}"])
	count(rule.findings) == 0 with input as fixture.stored_update(cluster, stored, written)
}

test_a_subscription_that_may_have_been_filled_only_warns if {
	in_files := rule.findings with input as fixture.update(cluster, `{subscriptionID: ""}`, `{}`)
	[finding.basis | some finding in in_files] == ["likely"]
	stored := rule.findings with input as fixture.stored_update(cluster, `{subscriptionID: ""}`, `{}`)
	[finding.basis | some finding in stored] == ["certain"]
}
