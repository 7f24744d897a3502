package rules.images["gen2-or-arm-size_test"]

import data.facts
import data.fixture
import data.rules.images["gen2-or-arm-size"] as rule

review(spec) := fixture.review("worker_vm", {"worker_vm": fixture.template(spec)})

bases(spec, azure) := [finding.basis | some finding in result] if {
	result := rule.findings with input as object.union(review(spec), {"azure": azure})
}

gen2 := {"computeGallery": {"gallery": facts.images.gallery, "name": "capi-ubun2-2404-gen2", "version": "1.34.3"}}

trusted := {"securityProfile": {"securityType": "TrustedLaunch"}}

test_arm if {
	bases({"vmSize": "Standard_D2ps_v5", "image": gen2}, {}) == ["certain"]
	every size in ["Standard_D2pls_v5", "Standard_B2pts_v2", "Standard_E4ps_v6"] {
		bases({"vmSize": size}, {}) == ["certain"]
	}
	changes := {"worker_vm": fixture.template({"vmSize": "Standard_D2ps_v5"})}
	count(rule.findings) == 1 with input as fixture.review_of(fixture.v1beta1, "worker_vm", changes)
}

test_generation_2 if {
	bases({"vmSize": "Standard_D4s_v6"}, {}) == ["likely"]
	bases(trusted, {}) == ["likely"]
	bases(object.union(trusted, {"vmSize": "Standard_D4s_v6", "image": gen2}), {}) == []
}

test_look_alikes if {
	bases({"vmSize": "Standard_D2ps_v5", "image": {"id": "/subscriptions/s/images/arm"}}, {}) == []
	every size in ["Standard_D4s_v5", "Standard_D2_v2_Promo", "Standard_NP10s", "Standard_NV6_Promo"] {
		bases({"vmSize": size}, {}) == []
	}
}

test_azure_facts if {
	azure := {"size": {"offered": true}, "images": [{"generation": "V1"}]}
	bases({"vmSize": "Standard_D2ps_v5"}, azure) == []
	bases({"vmSize": "Standard_D4s_v6"}, azure) == []
	bases(trusted, azure) == ["likely"]
	bases(trusted, {"images": [{"generation": "V2"}]}) == []
}

test_a_reference_image_for_arm if {
	bases({"vmSize": "Standard_D2ps_v5", "image": object.union(gen2, {"computeGallery": {"name": "capi-ubun2-2404-arm64"}})}, {}) == []
}

test_other_series_of_generation_2 if {
	every name, expected in {
		"Standard_NC24ads_A100_v4": 1, "Standard_NC40ads_H100_v5": 1, "Standard_M208s_v2": 1, "Standard_DC4as_v5": 1,
		"Standard_NC4as_T4_v3": 0, "Standard_NV36ads_A10_v5": 0, "Standard_M64s": 0,
	} {
		count(rule.findings) == expected with input as fixture.review("worker_vm", {"worker_vm": fixture.template({"vmSize": name})})
	}
}
