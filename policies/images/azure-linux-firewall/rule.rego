# METADATA
# title: Azure Linux's firewall shuts the API server's port
# description: >-
#   Azure Linux boots with iptables rules that drop incoming connections other than SSH, so nothing reaches a control
#   plane on it until its bootstrap opens the ports. The rule knows the images of the Marketplace and the reference
#   gallery, since a private one may be prepared. It is silent when the control plane's commands or files mention a
#   firewall, or run a script.
# related_resources:
# - https://github.com/k0rdent/kcm/issues/1837
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/tree/v1.26.0/templates/test/ci/prow-azl3
# custom:
#   kinds: [AzureMachineTemplate]
#   basis: likely
#   symptoms:
#   - the API server on Azure Linux does not answer on port 6443
#   fix: >-
#     open the ports of the API server, etcd, the kubelet and the CNI with iptables before the node starts,
#     and save the rules to /etc/systemd/scripts/ip4save
package rules.images["azure-linux-firewall"]

import data.lib

findings contains {
	"path": lib.image.path,
	"message": sprintf("Azure Linux's firewall is on and %s %s opens no port, so nothing will reach the API server.", [
		group.owner.kind,
		group.owner.metadata.name,
	]),
} if {
	input.object.spec.template.spec.image
	regex.match(`(?i)^MicrosoftCBLMariner:|/Images/capi-azurelinux`, lib.image_id(lib.image.value))
	some group in input.groups
	lib.is_control_plane(group.owner)
	settings := object.filter(group.owner.spec, [
		"kubeadmConfigSpec", "kthreesConfigSpec", "k0sConfigSpec",
		"files", "preRKE2Commands", "postRKE2Commands",
	])
	not regex.match(`iptables|ip4save|\bnft|firewall|\.sh\b|\bnull\b|\$\{`, sprintf("%v", [settings]))
}
