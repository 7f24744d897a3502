package rules.machines["vm-security-profile_test"]

import data.fixture
import data.rules.machines["vm-security-profile"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

pool(profile) := found("pool_vm", {"pool_vm": {"spec": {"template": {"securityProfile": profile}}}})

machine(spec) := found("worker_vm", {"worker_vm": fixture.template(spec)})

secure(type) := {"securityProfile": {"securityType": type, "uefiSettings": {"vTpmEnabled": true}}}

confidential := {"osDisk": {"managedDisk": {"securityProfile": {"securityEncryptionType": "VMGuestStateOnly"}}}}

test_pool if {
	fixture.only(pool({}), ["panics"])
	fixture.only(pool({"securityType": "TrustedLaunch", "encryptionAtHost": false}), ["likely"])
}

test_machine if {
	fixture.only(machine(secure(null)), ["create no VM"])
	fixture.only(machine(secure("ConfidentialVM")), ["create no VM"])
	fixture.only(machine({"securityProfile": {"securityType": "TrustedLaunch"}}), ["likely", "leaves"])
	fixture.only(machine(confidential), ["likely", "no securityProfile"])
}

test_look_alikes if {
	count(pool({"encryptionAtHost": false})) == 0
	count(pool({"encryptionAtHost": "${ENCRYPT}"})) == 0
	count(machine({"securityProfile": {}})) == 0
	count(machine(secure("TrustedLaunch"))) == 0
	count(machine(secure("${TYPE}"))) == 0
	count(machine(object.union(secure("ConfidentialVM"), confidential))) == 0
}
