package rules.images["image-unavailable_test"]

import data.fixture
import data.rules.images["image-unavailable"] as rule

import data.facts

elsewhere := {"azure_cluster": {"spec": {"location": "SwedenCentral"}}}

found(name, changes) := result if result := rule.findings with input as fixture.review(name, changes)

with_image(image) := object.union(elsewhere, {"worker_vm": fixture.template({"image": image})})

at_version(version) := {"deployment": fixture.template({"version": version})}

test_listed_region if count(found("worker_vm", {})) == 0

test_default_image_elsewhere if {
	some finding in found("worker_vm", elsewhere)
	finding.basis == "certain"
	contains(finding.message, "capi-ubun2-2404 is not replicated to swedencentral")
}

test_v1beta1 if {
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "control_plane_vm", elsewhere)
}

test_a_pool_has_its_own_location if {
	count(found("pool_vm", elsewhere)) == 0
	count(found("pool_vm", {"pool_vm": {"spec": {"location": "swedencentral"}}})) == 1
}

test_named_reference_image if {
	gallery := {"gallery": facts.images.gallery, "name": "capi-azurelinux-3", "version": "latest"}
	count(found("worker_vm", with_image({"computeGallery": gallery}))) == 1
	id := sprintf("/CommunityGalleries/%s/Images/capi-ubun2-2404/Versions/1.34.3", [facts.images.gallery])
	count(found("worker_vm", with_image({"id": id}))) == 1
}

test_other_images if count(found("worker_vm", with_image({"id": "/subscriptions/x/images/ours"}))) == 0

test_marketplace_default if count(found("worker_vm", object.union(elsewhere, at_version("v1.29.5")))) == 0

test_location_not_seen if count(found("worker_vm", {"azure_cluster": null})) == 0

test_regions_param_and_azure_facts if {
	review := fixture.review("worker_vm", elsewhere)
	count(rule.findings) == 0 with input as object.union(review, {"params": {"regions": ["SwedenCentral"]}})
	count(rule.findings) == 0 with input as object.union(review, {"azure": {"images": [{"osType": "Linux"}]}})
}

test_version_suffix if {
	count(found("worker_vm", at_version("v1.34.3+k3s2"))) == 1
	count(found("worker_vm", at_version("v1.35.0-rc.1"))) == 1
	own := {"worker_vm": fixture.template({"image": {"id": "/subscriptions/x"}})}
	count(found("worker_vm", object.union(own, at_version("v1.34.3+k3s2")))) == 0
}

test_a_pool_may_be_getting_an_image_in_the_same_apply if {
	review := fixture.review("pool_vm", {"pool": fixture.template({"version": "v1.35.0-rc.1"})})
	some finding in rule.findings with input as object.union(review, {"request": {"operation": "UPDATE", "neighbour": true}})
	finding.basis == "related"
}

test_a_pool_that_drops_its_image_may_be_getting_a_version_in_the_same_apply if {
	review := fixture.review("pool_vm", {"pool": fixture.template({"version": "v1.35.0-rc.1"})})
	every operation, basis in {"UPDATE": "related", "CREATE": "certain"} {
		some finding in rule.findings with input as object.union(review, {"request": {"operation": operation, "neighbour": false}})
		finding.basis == basis
	}
}

test_a_pool_elsewhere_may_be_getting_an_image_in_the_same_apply if {
	review := fixture.review("pool_vm", {"pool_vm": {"spec": {"location": "swedencentral"}}})
	every neighbour, basis in {true: "related", false: "certain"} {
		some finding in rule.findings with input as object.union(review, {"request": {"operation": "UPDATE", "neighbour": neighbour}})
		finding.basis == basis
	}
}

test_a_former_region_only_warns if {
	review := fixture.review("worker_vm", {"azure_cluster": {"spec": {"location": "eastus2euap"}}})
	fixture.only(rule.findings, ["likely", "no longer replicated"]) with input as review
	fixture.only(rule.findings, ["certain"]) with input as object.union(review, {"params": {"regions": ["westeurope"]}})
}
