# METADATA
# title: Reference names nothing
# description: >-
#   Cluster API accepts a reference to an object that does not exist, and waits for it for ever. A part of the same
#   cluster is normally next in the same apply, so the webhook mentions it only when an update adds the reference.
#   The same goes for the templates of a ClusterClass.
#   A missing ClusterClass is shared, and warns on creation too. Kinds that capz-guard does not watch,
#   bootstrap.dataSecretName and the references that a topology makes are left alone.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/webhooks/cluster.go
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/controllers/external/util.go
# custom:
#   kinds: [Cluster, ClusterClass, KubeadmControlPlane, RKE2ControlPlane, KThreesControlPlane, MachineDeployment, MachinePool]
#   basis: absent
#   symptoms:
#   - failed to retrieve AzureMachineTemplate
#   - failed to retrieve KubeadmConfigTemplate
#   fix: create the object, or correct its name in the reference
package rules.references["dangling-ref"]

import data.facts
import data.lib.known
import data.lib.references

findings contains {
	"path": wanted.path,
	"message": sprintf("there is no %s %q in this namespace, and Cluster API will wait for it.", [wanted.kind, wanted.name]),
	"fix": sprintf("create that %s, or correct the name%s", [wanted.kind, hint(wanted.kind, wanted.name)]),
	"awaits": true,
} if {
	not input.request.operation == "CREATE"
	not resolved
	not input.object.metadata.deletionTimestamp
	not input.object.spec.topology
	not input.object.metadata.labels["topology.cluster.x-k8s.io/owned"]
	not input.topology
	some wanted in named
	wanted.name != ""
	known.literal(wanted.name)
	not seen(wanted)
}

findings contains {
	"path": class.path,
	"message": sprintf("there is no ClusterClass %q in namespace %q, so nothing is built from it.", [class.name, namespace]),
	"fix": sprintf("apply the class and its templates first, or correct its name or namespace%s", [hint("ClusterClass", class.name)]),
	"awaits": true,
} if {
	input.object.spec.topology
	not input.topology
	known.literal(class.name)
	namespace := [name | some name in [class.namespace, input.object.metadata.namespace]; name != ""][0]
	known.literal(namespace)
	not input.cluster.ClusterClass
}

hint(kind, name) := concat("", [sprintf(": did you mean %q?", [miss.nearest]) |
	some miss in input.nearMisses
	[miss.kind, miss.name] == [kind, name]
])

# The usual case, which is quicker to see than to work out reference by reference.
resolved if {
	input.object.kind == "Cluster"
	spec := input.object.spec
	input.cluster[spec.infrastructureRef.kind][0].metadata.name == spec.infrastructureRef.name
	input.cluster[spec.controlPlaneRef.kind][0].metadata.name == spec.controlPlaneRef.name
} else if {
	input.cluster.Cluster
	input.groups[0].infrastructure
	input.groups[0].bootstrap
}

class := {
	"path": ["spec", "topology", "class"],
	"name": topology.class,
	"namespace": object.get(topology, "classNamespace", ""),
} if {
	topology := input.object.spec.topology
	topology.class
} else := {
	"path": ["spec", "topology", "classRef", "name"],
	"name": ref.name,
	"namespace": object.get(ref, "namespace", ""),
} if {
	ref := input.object.spec.topology.classRef
}

named contains {"path": ["spec", "clusterName"], "kind": "Cluster", "name": input.object.spec.clusterName}

named contains {"path": array.concat(ref.path, ["name"]), "kind": ref.kind, "name": ref.name} if {
	some ref in (references.made | references.templates)
	facts.kinds[ref.kind] == {"group": ref.group, "watched": true}
	not references.intended_kind(ref)
}

# A group shows its own parts at once, however large the cluster is.
seen(wanted) if {
	some part in input.groups[0]
	[part.kind, part.metadata.name] == [wanted.kind, wanted.name]
} else if {
	some other in input.cluster[wanted.kind]
	other.metadata.name == wanted.name
}
