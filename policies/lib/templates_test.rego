package lib.templates_test

import data.lib.templates

paths(spec) := {concat(".", array.slice(path, 3, 9)) |
	some path in templates.samples with input.object as {
		"kind": "AzureMachineTemplate",
		"spec": {"template": {"spec": spec}},
	}
}

test_an_absent_image_is_a_sample if paths({"vmSize": "Standard_D2s_v5"}) == {"image"}

test_blanks_and_stand_ins_are_samples if {
	paths({"vmSize": "", "subnetName": "overridden-by-patch", "image": {"id": "replace-me"}}) == {
		"vmSize",
		"subnetName",
		"image.id",
	}
}

test_an_id_with_a_stand_in_for_a_segment_is_a_sample if {
	paths({"image": {"id": "/subscriptions/<subscription>/resourceGroups/images"}}) == {"image.id"}
}

test_fields_that_repeat_their_names_are_samples if {
	paths({"image": {"computeGallery": {"gallery": "gallery", "name": "name", "version": "0.0.0"}}}) == {
		"image.computeGallery.gallery",
		"image.computeGallery.name",
		"image.computeGallery.version",
	}
}

test_a_real_image_is_no_sample if {
	every image in [
		{"id": "/subscriptions/1/resourceGroups/image-overrides/providers/Microsoft.Compute/images/replaced-2024"},
		{"computeGallery": {"resourceGroup": "image-overrides", "gallery": "placeholders", "name": "a", "version": "1.0.0"}},
	] {
		paths({"image": image}) == set()
	}
}
