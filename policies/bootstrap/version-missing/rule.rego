# METADATA
# title: The workers have no Kubernetes version
# description: >-
#   The version of a MachineDeployment or MachinePool is optional, and is not taken from the control plane. kubeadm's
#   bootstrap provider writes no boot data without one, and CAPZ cannot pick a default image. The rule is silent for AKS,
#   and for machines that have an image and another bootstrap.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api/blob/v1.13.3/bootstrap/kubeadm/internal/controllers/kubeadmconfig_controller.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/azure/services/virtualmachineimages/images.go
# custom:
#   kinds: [MachineDeployment, MachinePool]
#   basis: related
#   symptoms:
#   - failed to parse kubernetes version
#   - unable to parse Kubernetes version
#   fix: set spec.template.spec.version, as a rule to the control plane's version
package rules.bootstrap["version-missing"]

import data.lib
import data.lib.known

findings contains {
	"path": ["spec", "template", "spec", "version"],
	"key": "version",
	"message": $"the machines have no version, so {consequence}, and none will boot.",
} if {
	object.get(input.object, ["spec", "template", "spec", "version"], "") == ""
	lib.groups[0]
	consequence
}

consequence := "kubeadm's bootstrap provider cannot write their boot data" if {
	bootstrap := input.object.spec.template.spec.bootstrap
	bootstrap.configRef.kind in {"KubeadmConfig", "KubeadmConfigTemplate"}
	known.get(bootstrap, ["dataSecretName"], "") == ""
} else := "CAPZ cannot pick an image for them" if {
	object.get(lib.vm_spec(lib.groups[0].infrastructure).value, "image", false) == false
}
