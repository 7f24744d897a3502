package rules.upstream["upstream-aks-pool_test"]

import data.fixture
import data.rules.upstream["upstream-aks-pool"] as rule

pool := fixture.aks.system_pool

template := fixture.template_of(pool)

# Each case is a manifest, a change to it, and the fields that are refused.
creations := [
	[pool, `{}`, ""],
	[template, `{}`, ""],
	[fixture.renamed(pool, "shop-system"), `{}`, "name"],
	[fixture.renamed(pool, "shop-system"), `{name: system}`, ""],
	[pool, `{name: a234567890123}`, "name"],
	[pool, `{name: windows, mode: User, osType: Windows}`, "name"],
	[pool, `{name: win, osType: Windows}`, "osType"],
	[template, `{maxPods: 9}`, "maxPods"],
	[pool, `{subnetName: a}`, "subnetName"],
	[template, `{subnetName: a}`, ""],
	[pool, `{nodeLabels: {kubernetes.azure.com/a: b}}`, "nodeLabels.kubernetes.azure.com/a"],
	[pool, `{nodePublicIPPrefixID: a}`, "nodePublicIPPrefixID"],
	[pool, `{kubeletConfig: {cpuCfsQuotaPeriod: 1s}}`, "kubeletConfig.cpuCfsQuotaPeriod"],
	[pool, `{kubeletConfig: {imageGcLowThreshold: 9, imageGcHighThreshold: 8}}`, "kubeletConfig.imageGcLowThreshold"],
	[pool, `{kubeletConfig: {allowedUnsafeSysctls: [net.*, vm.*]}}`, "kubeletConfig.allowedUnsafeSysctls.1"],
	[pool, `{linuxOSConfig: {swapFileSizeMB: 1}}`, "linuxOSConfig.swapFileSizeMB"],
	[pool, `{linuxOSConfig: {swapFileSizeMB: 1}, kubeletConfig: {failSwapOn: false}}`, ""],
	[pool, `{linuxOSConfig: {sysctls: {netIpv4IPLocalPortRange: 32768 60999}}}`, ""],
	[pool, `{linuxOSConfig: {sysctls: {netIpv4IPLocalPortRange: 50000 40000}}}`, "linuxOSConfig.sysctls.netIpv4IPLocalPortRange"],
]

test_creation[i] if {
	some i, [manifest, change, want] in creations
	fixture.fields(rule.findings) == want with input as fixture.creation(manifest, change)
}

updates := [
	[pool, `{}`, `{sku: Standard_D8s_v5}`, "sku"],
	[pool, `{}`, `{name: system}`, ""],
	[pool, `{}`, `{subnetName: a}`, ""],
	[pool, `{enableFIPS: false}`, `{}`, "enableFIPS"],
	[template, `{enableEncryptionAtHost: true}`, `{}`, ""],
	[pool, `{}`, `{availabilityZones: ["1"]}`, "availabilityZones"],
]

test_update[i] if {
	some i, [manifest, before, after, want] in updates
	fixture.fields(rule.findings) == want with input as fixture.update(manifest, before, after)
}

test_the_last_system_pool_stays_one[other] if {
	some other, want in {"System": "", "User": "mode"}
	labelled := object.union(pool, {"metadata": {"labels": {"cluster.x-k8s.io/cluster-name": "shop"}}})
	others := {"cluster": {"AzureManagedMachinePool": [{"spec": {"mode": other}}]}}
	fixture.fields(rule.findings) == want with input as object.union(fixture.stored_update(labelled, `{}`, `{mode: User}`), others)
}
