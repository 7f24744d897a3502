package rules.upstream["upstream-azure-machine_test"]

import data.fixture
import data.rules.upstream["upstream-azure-machine"] as rule

template := fixture.v1beta2.worker_vm

pool := fixture.v1beta2.pool_vm

machine := {
	"apiVersion": template.apiVersion,
	"kind": "AzureMachine",
	"metadata": {"name": "shop", "labels": {"cluster.x-k8s.io/cluster-name": "shop"}},
	"spec": template.spec.template.spec,
}

# Each case is a manifest, a change to it, and the fields that are refused.
creations := [
	[template, `{}`, ""],
	[machine, `{}`, ""],
	[pool, `{}`, ""],
	[json.remove(machine, ["metadata/labels"]), `{}`, "metadata.labels"],
	[template, `{sshPublicKey: ssh-rsa AAAA}`, "sshPublicKey"],
	[pool, `{template: {sshPublicKey: YQ==}}`, "template.sshPublicKey"],
	[template, `{sshPublicKey: "${KEY}"}`, ""],
	[template, `{sshPublicKey: ""}`, ""],
	[template, `{image: {}}`, "image"],
	[template, `{image: {id: ""}}`, "image.id"],
	[template, `{image: {id: "${ID}"}}`, ""],
	[template, `{image: {id: a, computeGallery: {name: a}}}`, "image.computeGallery"],
	[template, `{image: {computeGallery: {resourceGroup: a}}}`, "image.computeGallery.resourceGroup"],
	[template, `{osDisk: {diskSizeGB: 4096}}`, "osDisk.diskSizeGB"],
	[template, `{osDisk: {osType: ""}}`, "osDisk.osType"],
	[template, `{osDisk: {managedDisk: {}}}`, "osDisk.managedDisk.storageAccountType"],
	[
		template,
		`{osDisk: {diffDiskSettings: {option: Local}, managedDisk: {storageAccountType: Premium_LRS, diskEncryptionSet: {}}}}`,
		"osDisk.managedDisk.diskEncryptionSet",
	],
	[
		template,
		`{osDisk: {managedDisk: {storageAccountType: Premium_LRS, securityProfile: {diskEncryptionSet: {}}}}}`,
		"osDisk.managedDisk.securityProfile.diskEncryptionSet",
	],
	[confidential, `{securityProfile: {securityType: ConfidentialVM}}`, "securityProfile.uefiSettings.vTpmEnabled"],
	[template, `{identity: UserAssigned}`, "identity"],
	[pool, `{userAssignedIdentities: [{providerID: a}]}`, "identity userAssignedIdentities.0.providerID"],
	[template, `{systemAssignedIdentityRole: {}}`, "systemAssignedIdentityRole"],
	[template, `{identity: SystemAssigned, systemAssignedIdentityRole: {scope: a}}`, "systemAssignedIdentityRole.definitionID"],
	[template, `{roleAssignmentName: a}`, "roleAssignmentName"],
	[machine, `{identity: SystemAssigned, systemAssignedIdentityRole: {name: a}}`, "systemAssignedIdentityRole.name"],
	[machine, `{roleAssignmentName: a, systemAssignedIdentityRole: {name: a}}`, "roleAssignmentName systemAssignedIdentityRole"],
	[template, `{diagnostics: {boot: {storageAccountType: UserManaged}}}`, "diagnostics.boot.userManaged"],
	[template, `{diagnostics: {boot: {storageAccountType: Managed, userManaged: {storageAccountURI: a}}}}`, "diagnostics.boot.userManaged"],
	[template, `{subnetName: a, acceleratedNetworking: false, networkInterfaces: [{}]}`, "acceleratedNetworking subnetName"],
	[template, `{networkInterfaces: [{privateIPConfigs: -1}]}`, "networkInterfaces.0.privateIPConfigs"],
	[template, `{dataDisks: [{diskSizeGB: 2, lun: 64}]}`, "dataDisks.0.diskSizeGB dataDisks.0.lun dataDisks.0.nameSuffix"],
	[template, `{dataDisks: [{nameSuffix: a, diskSizeGB: 8}, {nameSuffix: a, diskSizeGB: 8}]}`, "dataDisks.1.nameSuffix"],
	[
		template,
		`{dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: SSD}}]}`,
		"dataDisks.0.managedDisk.storageAccountType",
	],
	[
		template,
		`{dataDisks: [{nameSuffix: a, diskSizeGB: 8, cachingType: ReadOnly, managedDisk: {storageAccountType: UltraSSD_LRS}}]}`,
		"dataDisks.0.cachingType",
	],
	[template, `{capacityReservationGroupID: a}`, "capacityReservationGroupID"],
	[template, `{disableExtensionOperations: true, vmExtensions: [{name: a}]}`, "vmExtensions"],
	[pool, `{template: {terminateNotificationTimeout: 4}}`, "template.terminateNotificationTimeout"],
	[pool, `{strategy: {rollingUpdate: {maxSurge: 0}}}`, "strategy.rollingUpdate.maxSurge"],
]

test_creation[i] if {
	some i, [manifest, change, want] in creations
	fixture.fields(rule.findings) == want with input as fixture.creation(manifest, change)
}

updates := [
	[template, `{}`, `{vmSize: Standard_D8s_v5}`, "vmSize"],
	[template, `{}`, `{vmSize: "${SIZE}"}`, ""],
	[machine, `{}`, `{vmSize: Standard_D8s_v5}`, ""],
	[machine, `{}`, `{osDisk: {diskSizeGB: 64}}`, "osDisk.diskSizeGB"],
	[template, `{}`, `{sshPublicKey: YQ==}`, ""],
	[template, `{sshPublicKey: YQ==}`, `{sshPublicKey: ""}`, "sshPublicKey"],
	[
		template,
		`{dataDisks: [{nameSuffix: a, diskSizeGB: 8}]}`,
		`{dataDisks: [{nameSuffix: a, diskSizeGB: 8, lun: 0, cachingType: ReadWrite}]}`,
		"",
	],
	[template, `{dataDisks: [{nameSuffix: a, diskSizeGB: 8}]}`, `{dataDisks: [{nameSuffix: a, diskSizeGB: 8, lun: 1}]}`, "dataDisks.0.lun"],
	[template, `{subnetName: a}`, `{networkInterfaces: [{subnetName: a}]}`, ""],
	[machine, `{}`, `{networkInterfaces: [{subnetName: a}]}`, ""],
	[machine, `{spotVMOptions: {}}`, `{spotVMOptions: {evictionPolicy: Deallocate}}`, ""],
	[machine, `{spotVMOptions: {}}`, `{spotVMOptions: {evictionPolicy: Delete}}`, "spotVMOptions.evictionPolicy"],
	[pool, `{}`, `{template: {vmSize: Standard_D8s_v5}}`, ""],
	[pool, `{}`, `{identity: SystemAssigned}`, "identity"],
	[pool, `{identity: SystemAssigned}`, `{}`, "identity"],
	[
		pool,
		`{identity: SystemAssigned, systemAssignedIdentityRole: {name: 11111111-2222-4333-8444-555555555555}}`,
		`{identity: SystemAssigned}`,
		"systemAssignedIdentityRole.name",
	],
	[pool, `{template: {disableVMBootstrapExtension: false}}`, `{}`, "template.disableVMBootstrapExtension"],
]

test_update[i] if {
	some i, [manifest, before, after, want] in updates
	fixture.fields(rule.findings) == want with input as fixture.update(manifest, before, after)
}

confidential := object.union(template, fixture.template({"osDisk": {"managedDisk": {
	"storageAccountType": "Premium_LRS",
	"securityProfile": {"securityEncryptionType": "VMGuestStateOnly"},
}}}))

test_a_template_is_to_be_replaced if {
	found := rule.findings with input as fixture.update(template, `{}`, `{vmSize: Standard_D8s_v5}`)
	fixture.only(found, ["make a new AzureMachineTemplate under another name, and point its owner at it"])
}

test_flexible_needs_a_recent_version[version] if {
	some version, want in {"v1.25.9": "orchestrationMode", "v1.26.0": ""}
	groups := {"groups": [{"owner": fixture.template({"version": version})}]}
	fixture.fields(rule.findings) == want with input as object.union(fixture.creation(pool, `{orchestrationMode: Flexible}`), groups)
}
