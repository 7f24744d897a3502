package rules.machines["vm-size-unfit_test"]

import data.fixture
import data.rules.machines["vm-size-unfit"] as rule

found(base, name, changes) := result if result := rule.findings with input as fixture.review_template_of(base, name, changes)

machine(name, disk) := found(fixture.v1beta2, "worker_vm", {"worker_vm": fixture.template({"vmSize": name, "osDisk": disk})})

premium := {"managedDisk": {"storageAccountType": "Premium_LRS"}}

ephemeral := {"diffDiskSettings": {"option": "Local"}}

test_machines if {
	fixture.only(machine("Standard_B2ats_v2", {}), ["2 GiB"])
	fixture.only(machine("Standard_D4s_v5", {"managedDisk": {"securityProfile": {}}}), ["confidential"])
	every name in ["Standard_D4_v5", "Standard_D4d_v4", "Standard_A4m_v2", "Standard_D3_v2"] {
		fixture.only(machine(name, premium), ["premium"])
	}
	every name in ["Standard_D4s_v5", "Standard_E8as_v5", "Standard_D4s_v4", "Standard_B4s_v2"] {
		fixture.only(machine(name, ephemeral), ["local disk"])
	}
}

test_aks if {
	fixture.only(found(fixture.aks, "user_pool", {"user_pool": {"spec": {"osDiskType": "Ephemeral"}}}), ["local disk"])
	fixture.only(found(fixture.aks, "system_pool", {"system_pool": {"spec": {"sku": "Standard_B1ms"}}}), ["system pool"])
	fixture.only(found(fixture.aso, "user_pool", fixture.embedded("user_pool", {"spec": {"vmSize": "D4s_v5"}})), ["spelled"])
}

test_look_alikes if {
	count(machine("Standard_DC4as_v5", {"managedDisk": {"securityProfile": {}}})) == 0
	count(found(fixture.aks, "user_pool", {"user_pool": {"spec": {"sku": "standard_b1ms"}}})) == 0
	count(found(fixture.aso, "user_pool", {})) == 0
	every name in ["Standard_D4ds_v5", "Standard_D4s_v3", "Standard_D4as_v4", "Standard_DS3_v2", "Standard_B2s", "Standard_Z4_v9", "${SIZE}"] {
		count(machine(name, object.union(premium, ephemeral))) == 0
	}
}
