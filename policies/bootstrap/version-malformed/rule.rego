# METADATA
# title: The version names no release of its distribution
# description: >-
#   K3s is installed by the full name of a release, such as v1.34.3+k3s1. AKS takes two or three bare numbers, and CAPZ
#   removes the `v` only from the versions that it copies into an embedded resource, not from one that is written there.
#   Nothing upstream checks either. The rule does not know which releases exist.
# related_resources:
# - https://github.com/k3s-io/cluster-api-k3s
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/pkg/mutators/azureasomanagedcontrolplane.go
# custom:
#   kinds: [KThreesControlPlane, AzureASOManagedControlPlane, AzureASOManagedMachinePool]
#   basis: likely
#   symptoms:
#   - AgentPoolK8sVersionNotSupported
#   - K8sVersionNotSupported
#   fix: write the version as its distribution does
package rules.bootstrap["version-malformed"]

import data.lib.known

findings contains {
	"path": ["spec", "version"],
	"message": sprintf("K3s has no release %s, so the nodes cannot install it.", [version]),
	"fix": "add the release's suffix, as in v1.34.3+k3s1",
} if {
	input.object.kind == "KThreesControlPlane"
	version := input.object.spec.version
	known.literal(version)
	not contains(version, "k3s")
	not input.object.spec.kthreesConfigSpec.agentConfig.airGapped
}

findings contains aks(["spec", "version"], input.object.spec.version) if {
	input.object.kind == "AzureASOManagedControlPlane"
	known.literal(input.object.spec.version)
	not regex.match(`^(v?\d+\.\d+(\.\d+)?)?$`, input.object.spec.version)
}

findings contains aks(["spec", "resources", i, "spec", field], version) if {
	some i, resource in input.object.spec.resources
	field := {"ManagedCluster": "kubernetesVersion", "ManagedClustersAgentPool": "orchestratorVersion"}[resource.kind]
	version := resource.spec[field]
	known.literal(version)
	not regex.match(`^(\d+\.\d+(\.\d+)?)?$`, version)
}

aks(path, version) := {
	"path": path,
	"message": sprintf("%q is not how AKS names a version, so it will refuse it.", [version]),
	"fix": "write it as 1.34 or 1.34.3",
}
