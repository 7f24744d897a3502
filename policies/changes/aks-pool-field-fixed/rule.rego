# METADATA
# title: AKS cannot change this field of a pool
# description: >-
#   CAPZ's webhook guards these fields of an AzureManagedMachinePool, and nothing guards them in an embedded
#   ManagedClustersAgentPool. AKS refuses the update, and with it every later one of the pool. This denies once the pool is
#   seen to be ready. Until then, and so in files, it warns, since the edit may mend a pool that was never made.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremanagedmachinepool_webhook.go
# - https://github.com/MicrosoftDocs/azure-docs/issues/83591
# custom:
#   kinds: [AzureASOManagedMachinePool]
#   basis: likely
#   operations: [UPDATE]
#   symptoms:
#   - PropertyChangeNotAllowed
#   fix: add a pool with the new value under another name, and remove this one once that is ready
package rules.changes["aks-pool-field-fixed"]

import data.lib
import data.lib.aso

findings contains {
	"path": new.path,
	"key": name,
	"basis": basis,
	"message": $"{name} changes, which AKS does not allow once the pool exists.",
} if {
	before := aso.agent_pool(input.request.oldObject)
	after := aso.agent_pool(input.object)
	before.value.metadata.name == after.value.metadata.name
	some name in fixed
	new := lib.child(after, ["spec", name])
	unordered(lib.child(before, ["spec", name]).value) != unordered(new.value)
}

# One that only one side writes may be AKS's default.
fixed := {
	"availabilityZones", "enableEncryptionAtHost", "enableNodePublicIP", "enableUltraSSD", "gpuInstanceProfile",
	"kubeletDiskType", "maxPods", "nodePublicIPPrefixReference", "osDiskSizeGB", "osDiskType", "osType",
	"podSubnetReference", "scaleSetPriority", "vmSize", "vnetSubnetReference",
}

unordered(value) := sort(value) if {
	is_array(value)
} else := lower(value) if {
	is_string(value)
} else := value

default basis := "likely"

basis := "certain" if input.request.oldObject.status.ready == true
