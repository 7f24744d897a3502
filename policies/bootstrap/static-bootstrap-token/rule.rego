# METADATA
# title: The join token is fixed
# description: >-
#   Cluster API makes a short-lived token for each machine, unless one is given. It uses a given one as it is, and
#   replaces a dead one only later, when the VM may have booted with it. The rule is silent for a KubeadmConfig,
#   where the controller itself writes this field.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/bootstrap/kubeadm/internal/controllers/kubeadmconfig_controller.go
# custom:
#   kinds: [KubeadmControlPlane, KubeadmConfigTemplate]
#   basis: likely
#   symptoms: [could not find a JWS signature in the cluster-info ConfigMap]
#   fix: remove the token, so that Cluster API makes one for each machine
package rules.bootstrap["static-bootstrap-token"]

import data.lib
import data.lib.kubeadm

# The token is a credential, so the message does not quote it.
findings contains {
	"path": token.path,
	"message": "every machine is given the same join token, so none can join once that has expired.",
	"rewrite": kubeadm.removal(token.path),
} if {
	lib.bootstrap.value.joinConfiguration.discovery.bootstrapToken.token != ""
	token := lib.child(lib.bootstrap, ["joinConfiguration", "discovery", "bootstrapToken", "token"])
	not lib.replaced_at_boot(lib.bootstrap, token.value)
}
