# METADATA
# title: CAPZ will refuse the AKS node pool or its template
# description: >-
#   What the webhooks of CAPZ v1.26.0 refuse in an AzureManagedMachinePool or its template: the pool's name, its labels,
#   public addresses, kubelet and Linux settings, and a change to a field that is fixed, such as the VM size.
#   It runs on files, and on what a ClusterClass renders.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremanagedmachinepool_validation.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremanagedmachinepool_webhook.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/internal/webhooks/azuremanagedmachinepooltemplate_webhook.go
# custom:
#   kinds: [AzureManagedMachinePool, AzureManagedMachinePoolTemplate]
#   basis: certain
#   symptoms:
#   - may only contain lowercase alphanumeric characters
#   - can not be longer than 12 characters
#   - MaxPods must be between 10 and 250
#   fix: correct the field that the message names
package rules.upstream["upstream-aks-pool"]

import data.upstream.capz
import data.upstream.changes

findings contains capz.refusal(["nodeLabels", key], "is a label that AKS keeps for itself", "use another prefix") if {
	some key, _ in spec.nodeLabels
	startswith(key, "kubernetes.azure.com")
}

findings contains found if {
	capz.creating
	some found in faults
}

findings contains found if {
	capz.updating
	table := object.remove(fixed, ["enableEncryptionAtHost" | capz.template])
	some found in changes.refusals(table, with_defaults(capz.old_given), spec)
}

findings contains changes.refusal(["availabilityZones"]) if {
	not changes.same_entries(capz.get(capz.old_given, ["availabilityZones"], []), capz.get(spec, ["availabilityZones"], []))
}

# Files may not show every pool, so there aks-system-pool-missing speaks alone.
findings contains capz.refusal(["mode"], "is taken from the last System pool", "first add another System pool") if {
	input.upstream.stored
	capz.metadata.labels["cluster.x-k8s.io/cluster-name"]
	not capz.template
	capz.old_given.mode == "System"
	spec.mode == "User"
	every pool in object.get(input.cluster, "AzureManagedMachinePool", []) {
		pool.spec.mode == "User"
	}
}

spec := with_defaults(capz.given)

with_defaults(given) := object.union(given, {"name": default_name}) if {
	capz.get(given, ["name"], "") == ""
} else := given

# A template gets its own name, and hands that on.
default_name := name if {
	name := capz.rendered_from
} else := capz.or_null(capz.metadata, ["name"], null)

faults contains capz.refusal(["name"], name_problem, $"set it to at most {longest} lower-case letters and digits, from a letter on") if {
	is_string(spec.name)
	longest := {"Linux": 12, "Windows": 6, null: 12}[capz.or_null(spec, ["osType"], "Linux")]
	not regex.match(sprintf(`^[a-z][a-z0-9]{0,%d}$`, [longest - 1]), spec.name)
}

faults contains capz.refusal(["mode"], "is not set", "set it to System or User") if capz.lacks(spec, ["mode"])

faults contains capz.out_of_range(["maxPods"], spec.maxPods, 10, 250)

faults contains capz.refusal(["osType"], "is Windows in a System pool", "set mode to User") if {
	spec.osType == "Windows"
	spec.mode == "System"
}

faults contains capz.misfit(["subnetName"], spec.subnetName, form) if {
	not capz.template
	form := {
		"pattern": `^[a-zA-Z0-9][-\w.]{0,78}[a-zA-Z0-9]$`,
		"words": "2 to 80 letters, digits, '-', '_' and '.', with a letter or digit at each end",
	}
}

faults contains capz.misfit(["nodePublicIPPrefixID"], spec.nodePublicIPPrefixID, {
	"pattern": `(?i)^/?subscriptions/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/resourcegroups/[^/]+/providers/microsoft\.network/publicipprefixes/[^/]+$`,
	"words": "the whole ID of a public IP prefix, from /subscriptions/ on",
})

faults contains capz.refusal(["nodePublicIPPrefixID"], "is of no use", "remove it, or set enableNodePublicIP to true") if {
	capz.has(spec, ["nodePublicIPPrefixID"])
	capz.get(spec, ["enableNodePublicIP"], false) == false
}

faults contains capz.misfit(["kubeletConfig", "cpuCfsQuotaPeriod"], spec.kubeletConfig.cpuCfsQuotaPeriod, {
	"pattern": `ms$`,
	"words": "milliseconds, as in 100ms",
})

faults contains capz.out_of_range(["kubeletConfig", "imageGcLowThreshold"], spec.kubeletConfig.imageGcLowThreshold, 0, high) if {
	high := spec.kubeletConfig.imageGcHighThreshold
	is_number(high)
}

faults contains capz.misfit(["kubeletConfig", "allowedUnsafeSysctls", i], name, form) if {
	some i, name in spec.kubeletConfig.allowedUnsafeSysctls
	form := {
		"pattern": `^(kernel\.(shm.+|msg.+|sem)|fs\.mqueue\..+|net\..+)$`,
		"words": "one of kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* and net.*",
	}
}

faults contains capz.refusal(["linuxOSConfig", "swapFileSizeMB"], "would stop the kubelet", "set kubeletConfig.failSwapOn to false") if {
	capz.has(spec.linuxOSConfig, ["swapFileSizeMB"])
	capz.get(spec, ["kubeletConfig", "failSwapOn"], true)
}

faults contains capz.refusal(["linuxOSConfig", "sysctls", "netIpv4IPLocalPortRange"], "is no range that AKS takes", fix) if {
	ports := spec.linuxOSConfig.sysctls.netIpv4IPLocalPortRange
	is_string(ports)
	not port_range(ports)
	fix := "give a first port from 1024 to 60999 and a later one from 32768 to 65000, as in \"32768 60999\""
}

default name_problem := "is no name for a node pool"

name_problem := "defaults to the object's name, which is no name for a node pool" if capz.get(capz.given, ["name"], "") == ""

port_range(text) if {
	regex.match(`^\d+ \d+$`, text)
	[first, last] := [to_number(trim_left(port, "0")) | some port in split(text, " ")]
	first >= 1024
	first <= min([last, 60999])
	last >= 32768
	last <= 65000
}

fixed := {
	"enableEncryptionAtHost": "once set",
	"name": "always",
	"osType": "always",
	"sku": "always",
	"osDiskSizeGB": "always",
	"osDiskType": "always",
	"subnetName": "once set",
	"enableFIPS": "once set",
	"maxPods": "always",
	"scaleSetPriority": "always",
	"enableUltraSSD": "always",
	"enableNodePublicIP": "always",
	"nodePublicIPPrefixID": "always",
	"kubeletConfig": "always",
	"kubeletDiskType": "always",
	"linuxOSConfig": "always",
}
