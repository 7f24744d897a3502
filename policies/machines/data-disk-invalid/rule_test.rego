package rules.machines["data-disk-invalid_test"]

import data.fixture
import data.rules.machines["data-disk-invalid"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

disks(type, fields) := {"dataDisks": [object.union({"diskSizeGB": 256, "managedDisk": {"storageAccountType": type}}, fields)]}

machine(spec) := found("worker_vm", {"worker_vm": fixture.template(spec)})

pool(spec) := found("pool_vm", {"pool_vm": {"spec": {"template": spec}}})

test_caching if {
	fixture.only(machine(disks("PremiumV2_LRS", {})), ["ReadWrite", "/spec/template/spec/dataDisks/0/cachingType"])
	fixture.only(machine(disks("Premium_LRS", {"diskSizeGB": 4096, "cachingType": "ReadOnly"})), ["4,096"])
}

test_ultra if {
	off := {"additionalCapabilities": {"ultraSSDEnabled": false}}
	fixture.only(machine(object.union(disks("UltraSSD_LRS", {}), off)), ["ultra"])
}

test_size if fixture.only(pool(disks("Premium_LRS", {"diskSizeGB": 0})), ["0 GB"])

test_look_alikes if {
	count(machine(disks("PremiumV2_LRS", {"cachingType": "None"}))) == 0
	count(machine(disks("PremiumV2_LRS", {"cachingType": "${CACHING}"}))) == 0
	count(machine(disks("Premium_LRS", {"diskSizeGB": 4095}))) == 0
	count(machine(disks("UltraSSD_LRS", {"diskSizeGB": 8192}))) == 0
	count(pool(disks("PremiumV2_LRS", {}))) == 0
}
