# METADATA
# title: Template is deleted while it is in use
# description: >-
#   Every new machine is copied from the current template, so without it a group can neither scale up nor replace a
#   failed machine. The same holds for a replaced AzureMachineTemplate while a bootstrap reads its Secret
#   `<name>-azure-json`, which goes with it. This never denies, since the group may be next in the same command. It is
#   silent for a template that only an older MachineSet names, as after any rotation, when its users are all being
#   deleted, in a terminating namespace, and during clusterctl move.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/internal/controllers/machineset/machineset_controller_status.go
# custom:
#   kinds: [AzureMachineTemplate, KubeadmConfigTemplate]
#   basis: likely
#   operations: [DELETE]
#   symptoms:
#   - Scaling up would be blocked because
#   fix: point its users at another template first, or create this one again
package rules.deletion["template-in-use"]

import data.lib
import data.lib.deletion

findings contains {"message": sprintf(
	"%s/%s still uses this template, and can make no new machine without it.",
	[user.kind, user.metadata.name],
)} if {
	not deletion.expected
	some user in users
	not user.metadata.deletionTimestamp
}

findings contains {
	"message": sprintf(
		"the bootstrap of %s/%s reads the Secret %s, which goes with this template. Without it no new machine boots.",
		[owner.kind, owner.metadata.name, secret],
	),
	"fix": "point the bootstrap's files at the Secret of the machines' current template first",
} if {
	input.object.kind == "AzureMachineTemplate"
	not deletion.expected
	not input.cluster.Cluster[0].metadata.deletionTimestamp
	secret := concat("", [input.object.metadata.name, "-azure-json"])
	some bootstraps in [
		[plane | some plane in input.cluster.KubeadmControlPlane],
		[template | some template in input.cluster.KubeadmConfigTemplate],
		[config | some config in input.cluster.KubeadmConfig],
	]
	some bootstrap in bootstraps
	lib.bootstrap_spec(bootstrap).value.files[_].contentFrom.secret.name == secret
	some owner in owners(bootstrap)
	not owner in users
	not owner.metadata.deletionTimestamp
}

owners(bootstrap) := [bootstrap] if {
	lib.is_control_plane(bootstrap)
} else := [owner |
	some owner in array.concat([group | some group in input.cluster.MachineDeployment], [group | some group in input.cluster.MachinePool])
	ref := owner.spec.template.spec.bootstrap.configRef
	[ref.kind, ref.name] == [bootstrap.kind, bootstrap.metadata.name]
]

users contains group.owner if {
	not input.cluster.Cluster[0].metadata.deletionTimestamp
	some group in input.groups
}

users contains class if {
	some class in input.cluster.ClusterClass
	class.metadata.namespace == input.object.metadata.namespace
	some part in ["controlPlane", "workers"]
	walk(class.spec[part], [_, ref]) # regal ignore:function-arg-return
	ref.kind == input.object.kind
	ref.name == input.object.metadata.name
}
