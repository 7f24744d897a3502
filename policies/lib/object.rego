# METADATA
# title: Helpers for rules
# description: >-
#   Accessors that hide the differences between kinds, and between Cluster API v1beta1 and v1beta2.
#   Those that return a field give `{"path": [...], "value": ...}`, so that a finding can point at it.
package lib

# METADATA
# description: The field of an object at a path. Undefined where it is absent or unknown.
field(obj, path) := {"path": path, "value": value} if {
	value := object.get(obj, path, null)
	value != null
}

# METADATA
# description: The field at a path below another field.
child(parent, path) := {"path": array.concat(parent.path, path), "value": value} if {
	value := object.get(parent.value, path, null)
	value != null
}

# METADATA
# description: True when the object under review was rendered from a ClusterClass.
rendered if input.object.metadata.annotations["capz-guard.dev/rendered-from"]

# METADATA
# description: True while the webhook reviews a CREATE, of this object or of a neighbour.
creating if input.request.operation == "CREATE"

# METADATA
# description: The Cluster that the object belongs to, which may be the object itself.
cluster := input.object if {
	input.object.kind == "Cluster"
} else := input.cluster.Cluster[0]

# METADATA
# description: The AzureCluster of the object's cluster, which may be the object itself.
azure_cluster := input.object if {
	input.object.kind == "AzureCluster"
} else := input.cluster.AzureCluster[0] if {
	count(input.cluster.AzureCluster) == 1
}

# METADATA
# description: True when the Cluster stands on an AzureCluster, and so is not AKS.
self_managed if cluster.spec.infrastructureRef.kind == "AzureCluster"

# METADATA
# description: >-
#   The region of the object in lower case: its own `spec.location`, else its AzureCluster's.
location := lower(input.object.spec.location) if {
	is_string(input.object.spec.location)
} else := lower(azure_cluster.spec.location) if {
	not input.object.kind in {"AzureMachinePool", "AzureManagedControlPlane"}
	is_string(azure_cluster.spec.location)
}

# METADATA
# description: >-
#   The basis of a finding that is certain of the object as it stands: `related` while a neighbour is being
#   written and this object could be changing in the same apply, else `certain`.
# scope: document
default settled_basis := "certain"

settled_basis := "related" if {
	input.request.neighbour
	not input.object.kind in {"AzureMachineTemplate", "AzureMachine"}
}

# METADATA
# description: >-
#   Like `settled_basis`, for a finding that rests on the machines' Kubernetes version. It is also `related` while
#   an AzureMachinePool is being updated, since its MachinePool may be getting another version in the same apply.
version_basis := "related" if {
	input.object.kind == "AzureMachinePool"
	input.request.operation == "UPDATE"
} else := settled_basis

# METADATA
# description: The numbers of a version, so `[1, 34, 3]` for `v1.34.3+k3s1` and `[1, 34]` for `1.34`.
version_numbers(text) := [to_number(part) | some part in split(match[1], ".")] if {
	is_string(text)
	some match in regex.find_all_string_submatch_n(`^v?((?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*)){1,2})(?:$|[-+])`, text, 1)
}

# METADATA
# description: The minor number of a version, so 34 for `v1.34.3`.
minor(text) := version_numbers(text)[1]

# METADATA
# description: >-
#   The basis of a finding that a Secret lacks a key: `related`, or `likely` for one with no keys at all, which is how a
#   Secret is written for a replicator or the like to fill.
keys_basis(secret) := "likely" if {
	secret.keys == {}
} else := "related"
