# METADATA
# title: The region has no such zone
# description: >-
#   CAPZ passes a machine's failure domain and an AKS pool's zones on as they are. A zone is a bare number, and some
#   regions have none. Regions gain zones, so this only warns; with Azure facts, vm-size-capability is certain, and knows
#   the zones of each size too.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2470
# - https://github.com/MicrosoftDocs/reliability-docs/blob/main/articles/reliability/regions-list.md
# custom:
#   kinds: [MachineDeployment, MachinePool, AzureManagedMachinePool, AzureASOManagedMachinePool]
#   basis: likely
#   symptoms:
#   - LocationNotSupportAvailabilityZones
#   - does not support availability zones at location
#   - AvailabilityZoneNotSupported
#   - InvalidAvailabilityZone
#   fix: remove the zone, or use a region that has zones
package rules.machines["zone-unavailable"]

import data.facts
import data.lib
import data.lib.aks
import data.lib.aso
import data.lib.known

findings contains object.union(problem(zone), {"path": path}) if {
	some path, zone in zones
	known.literal(zone)
	zone != ""
}

zones[["spec", "template", "spec", "failureDomain"]] := input.object.spec.template.spec.failureDomain if {
	input.object.spec.template.spec.infrastructureRef.kind == "AzureMachineTemplate"
}

zones[["spec", "failureDomains", i]] := zone if {
	input.object.spec.template.spec.infrastructureRef.kind == "AzureMachinePool"
	some i, zone in input.object.spec.failureDomains
}

zones[array.concat(field.path, [i])] := zone if {
	input.object.kind in {"AzureManagedMachinePool", "AzureASOManagedMachinePool"}
	field := aks.pool_field(input.object, "availabilityZones")
	some i, zone in field.value
}

problem(zone) := {
	"message": sprintf("%q is no zone, so Azure will refuse the machines.", [zone]),
	"fix": `write a bare number, such as "1"`,
} if {
	not regex.match(`^[1-9]$`, zone)
} else := {"message": sprintf("%s has no availability zones, so Azure will refuse machines in zone %s.", [region, zone])} if {
	region in facts.regions.without_zones
}

region := name if {
	name := lib.location
} else := lower(aks.control_plane.spec.location) if {
	is_string(aks.control_plane.spec.location)
} else := lower(name) if {
	name := aso.managed_cluster(aks.control_plane).value.spec.location
	is_string(name)
}
