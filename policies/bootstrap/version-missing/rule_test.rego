package rules.bootstrap["version-missing_test"]

import data.fixture
import data.rules.bootstrap["version-missing"] as rule

found(base, name, changes) := result if {
	result := rule.findings with input as fixture.review_template_of(base, name, changes)
}

unset := fixture.template({"version": null})

own_data := fixture.template({"version": null, "bootstrap": {"configRef": null, "dataSecretName": "boot"}})

image := {"image": {"id": "/CommunityGalleries/ours/Images/node/Versions/1.0.0"}}

test_kubeadm if {
	every base in [fixture.v1beta1, fixture.v1beta2] {
		fixture.only(found(base, "deployment", {"deployment": unset, "worker_vm": fixture.template(image)}), ["boot data"])
		fixture.only(found(base, "pool", {"pool": unset}), ["boot data"])
	}
}

test_default_image if {
	fixture.only(found(fixture.v1beta2, "deployment", {"deployment": own_data}), ["pick an image"])
	fixture.only(found(fixture.v1beta2, "pool", {"pool": own_data}), ["pick an image"])
}

test_look_alikes if {
	every changes in [
		{},
		{"deployment": fixture.template({"version": "${VERSION}"})},
		{"deployment": own_data, "worker_vm": fixture.template(image)},
		{"deployment": own_data, "worker_vm": fixture.template({"image": "${IMAGE}"})},
		{"deployment": own_data, "worker_vm": null},
	] {
		count(found(fixture.v1beta2, "deployment", changes)) == 0
	}
}

test_aks if count(found(fixture.aks, "user", {"user": unset})) == 0
