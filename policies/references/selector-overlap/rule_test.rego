package rules.references["selector-overlap_test"]

import data.fixture
import data.rules.references["selector-overlap"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

selecting(labels) := {"spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}}

beside(own, theirs) := found("deployment", {
	"deployment": selecting(own),
	"other": object.union_n([fixture.v1beta2.deployment, selecting(theirs), {"metadata": {"name": "shop-batch"}}]),
})

test_overlap if {
	fixture.only(beside({"cluster.x-k8s.io/cluster-name": "shop"}, {"pool": "batch"}), ["shop-batch"])
	fixture.only(beside({"pool": "batch"}, {"pool": "batch", "disk": "ssd"}), ["shop-batch"])
}

test_look_alikes if {
	count(beside({}, {})) == 0
	count(beside({"pool": "web"}, {"pool": "batch"})) == 0
	count(beside({"pool": "md"}, {"pool": "md"})) == 0
	count(beside({"pool": "${POOL}"}, {"pool": "${POOL}"})) == 0
	count(found("deployment", {"deployment": selecting({"cluster.x-k8s.io/cluster-name": "shop"})})) == 0
}
