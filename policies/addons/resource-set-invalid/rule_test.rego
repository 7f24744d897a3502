package rules.addons["resource-set-invalid_test"]

import data.fixture
import data.rules.addons["resource-set-invalid"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

naming(kind, name, fields) := found("set", {
	"set": {
		"apiVersion": "addons.cluster.x-k8s.io/v1beta2", "kind": "ClusterResourceSet", "metadata": {"name": "storage"},
		"spec": {"clusterSelector": {"matchLabels": {"csi": "disk"}}, "resources": [{"kind": kind, "name": name}]},
	},
	"resource": object.union({"apiVersion": "v1", "kind": kind, "metadata": {"name": "storage-classes"}}, fields),
})

test_secret_type if fixture.only(naming("Secret", "storage-classes", {}), ["Opaque"])

test_misspelt if fixture.only(naming("ConfigMap", "storage-clases", {}), ["likely", "storage-clases"])

test_look_alikes if {
	count(naming("Secret", "storage-classes", {"type": "addons.cluster.x-k8s.io/resource-set"})) == 0
	count(naming("Secret", "not-read", {})) == 0
	count(naming("ConfigMap", "storage-classes", {})) == 0
	count(naming("ConfigMap", "${NAME}", {})) == 0
}
