package rules.images["bootstrap-format-image_test"]

import data.facts
import data.fixture
import data.rules.images["bootstrap-format-image"] as rule

changes(image, format) := {"worker_vm": fixture.template({"image": image}), "worker_bootstrap": fixture.template({"format": format})}

found(image, format) := count(result) if result := rule.findings with input as fixture.review("worker_vm", changes(image, format))

marketplace := {"marketplace": {"publisher": "kinvolk", "offer": "flatcar-container-linux", "sku": "stable", "version": "latest"}}

gallery := {"gallery": "flatcar4capi-742ef0cb-dcaa-4ecb-9cb0-bfd2e43dccc0", "name": "flatcar-stable-amd64", "version": "latest"}

test_ignition_on_a_reference_image if {
	found(null, "ignition") == 1
	found(null, "cloud-config") == 0
	found(null, null) == 0
}

test_flatcar if {
	found(marketplace, null) == 1
	found({"computeGallery": gallery}, "cloud-config") == 1
	found(marketplace, "ignition") == 0
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "worker_vm", changes(marketplace, null))
}

test_private_images if {
	private := {"computeGallery": object.union(gallery, {"subscriptionID": "s", "resourceGroup": "r"})}
	found(private, "cloud-config") == 0
	found(private, "ignition") == 0
}

test_unknown if {
	count(rule.findings) == 0 with input as fixture.review_template("worker_vm", changes(marketplace, "${FORMAT}"))
	count(rule.findings) == 0 with input as fixture.review("worker_vm", object.union(changes(marketplace, null), {"worker_bootstrap": null}))
}

test_pool_and_control_plane if {
	ignition := {"format": "ignition"}
	count(rule.findings) == 1 with input as fixture.review("pool_vm", {"pool_bootstrap": {"spec": ignition}})
	count(rule.findings) == 1 with input as fixture.review("control_plane_vm", {"control_plane": {"spec": {"kubeadmConfigSpec": ignition}}})
}

test_an_unfamiliar_reference_image if {
	reference := {"gallery": facts.images.gallery, "version": "latest"}
	found({"computeGallery": object.union(reference, {"name": "capi-flatcar-stable"})}, "ignition") == 0
	found({"computeGallery": object.union(reference, {"name": "capi-azurelinux-3"})}, "ignition") == 1
}
