package rules.machines["zone-unavailable_test"]

import data.fixture
import data.rules.machines["zone-unavailable"] as rule

found(base, name, changes) := result if result := rule.findings with input as fixture.review_template_of(base, name, changes)

at(location) := {"spec": {"location": location}}

workers(location, zone) := found(fixture.v1beta2, "deployment", {
	"azure_cluster": at(location),
	"deployment": fixture.template({"failureDomain": zone}),
})

zonal := {"spec": {"availabilityZones": ["1"]}}

test_no_zones if {
	fixture.only(workers("WestUS", "1"), ["westus has no"])
	count(found(fixture.v1beta1, "pool", {"azure_cluster": at("ukwest"), "pool": {"spec": {"failureDomains": ["1", "2"]}}})) == 2
	count(found(fixture.aks, "user_pool", {"control_plane": at("ukwest"), "user_pool": zonal})) == 1
	embedded := object.union(fixture.embedded("control_plane", at("ukwest")), fixture.embedded("user_pool", zonal))
	count(found(fixture.aso, "user_pool", embedded)) == 1
}

test_no_number if fixture.only(workers("westeurope", "westeurope-1"), ["bare number"])

test_look_alikes if {
	count(workers("westus2", "1")) == 0
	count(workers("newregion", "1")) == 0
	count(workers("westus", "")) == 0
	count(workers("westus", "${ZONE}")) == 0
}
