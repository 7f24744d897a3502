# METADATA
# description: >-
#   The two versions of an AzureMachine or of its template in an update, with their defaults. From
#   internal/api/v1beta1/azuremachine_default.go in CAPZ v1.26.0.
package upstream.machine_defaults

import data.upstream.capz

# An empty SSH key became a random one, which only the stored object shows. The next empty one becomes another.
before := _name_subnet(_applied(capz.old_given, null))

after := _applied(capz.given, "random")

_applied(spec, key) := object.union_n([{"sshPublicKey": key}, _of_machine(spec), _interfaces(spec), _disks(spec)])

_of_machine(spec) := {} if {
	capz.template
} else := object.union_n([
	{"diagnostics": {"boot": {"storageAccountType": "Managed"}}},
	{"spotVMOptions": {"evictionPolicy": _eviction(spec)} | is_object(spec.spotVMOptions)},
	{"systemAssignedIdentityRole": {"name": null, "scope": null, "definitionID": null} | spec.identity == "SystemAssigned"},
])

_eviction(spec) := "Deallocate" if {
	capz.lacks(spec, ["osDisk", "diffDiskSettings"])
} else := "Delete" if {
	capz.has(spec, ["osDisk", "diffDiskSettings"])
} else := null

# Without interfaces, the two older fields move into one.
_interfaces(spec) := object.union(object.remove(spec, _older), {"networkInterfaces": [nic]}) if {
	capz.lacks(spec, ["networkInterfaces"])
	nic := object.union({"privateIPConfigs": 1}, object.filter(spec, _older))
} else := object.union(spec, {"networkInterfaces": [capz.overlay({"privateIPConfigs": 1}, nic) | some nic in spec.networkInterfaces]}) if {
	is_array(spec.networkInterfaces)
} else := spec

_older := ["subnetName", "acceleratedNetworking"]

# The first interface of a machine may be given a subnet later.
_name_subnet(spec) := json.patch(spec, [{"op": "add", "path": "/networkInterfaces/0/subnetName", "value": null}]) if {
	not capz.template
	capz.lacks(spec.networkInterfaces[0], ["subnetName"])
} else := spec

_disks(spec) := {"dataDisks": [capz.overlay({"lun": _lun(disks, i), "cachingType": _caching(disk)}, disk) | some i, disk in disks]} if {
	disks := spec.dataDisks
	is_array(disks)
} else := {}

# Each disk without a LUN takes the lowest one that is free.
_lun(disks, i) := free[count([1 | some lun in array.slice(luns, 0, i); lun == "unset"])] if {
	luns := [capz.or_null(disk, ["lun"], "unset") | some disk in disks]
	not null in luns
	free := [lun | some lun, _ in disks; not lun in luns]
} else := null

_caching(disk) := object.get({"UltraSSD_LRS": "None", null: null}, type, "ReadWrite") if {
	type := capz.or_null(disk, ["managedDisk", "storageAccountType"], "")
}
