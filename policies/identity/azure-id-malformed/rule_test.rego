package rules.identity["azure-id-malformed_test"]

import data.fixture
import data.rules.identity["azure-id-malformed"] as rule

found(base, name, changes) := result if result := rule.findings with input as fixture.review_template_of(base, name, changes)

identity(spec) := found(fixture.v1beta2, "identity", {"identity": {"spec": spec}})

encrypted(id) := found(fixture.v1beta2, "worker_vm", {"worker_vm": fixture.template({
	"osDisk": disk,
	"dataDisks": [disk],
})}) if {
	disk := {"managedDisk": {"diskEncryptionSet": {"id": id}}}
}

test_identity if {
	fixture.only(identity({"clientID": "capz-manager"}), ["clientID"])
	fixture.only(identity({"tenantID": "66666666-7777-4888-9999"}), ["tenantID"])
}

test_groups if {
	admins := {"spec": {"aadProfile": {"adminGroupObjectIDs": ["Platform admins"]}}}
	fixture.only(found(fixture.aks, "control_plane", {"control_plane": admins}), ["GUID"])
	fixture.only(found(fixture.aso, "control_plane", fixture.embedded("control_plane", admins)), ["GUID"])
}

test_encryption_set if count(encrypted("disks")) == 2

test_look_alikes if {
	count(identity({"tenantID": "example.onmicrosoft.com", "clientID": "api://capz"})) == 0
	count(identity({"clientID": "AAAAAAAA-2222-4333-8444-555555555555\n"})) == 0
	count(identity({"clientID": "${CLIENT}", "tenantID": ""})) == 0
	count(encrypted("/subscriptions/s/resourcegroups/keys/providers/Microsoft.Compute/diskEncryptionSets/disks")) == 0
}
