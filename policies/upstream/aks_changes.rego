# METADATA
# description: The updates that CAPZ refuses in an AzureManagedControlPlane or its template.
package upstream.aks_changes

import data.upstream.aks_defaults
import data.upstream.capz
import data.upstream.changes

_old := aks_defaults.applied(capz.old_given)

_new := aks_defaults.applied(capz.given)

_fixed := {
	"subscriptionID": "once set",
	"location": "always",
	"dnsServiceIP": "always",
	"networkPlugin": "always",
	"networkPolicy": "always",
	"networkDataplane": "always",
	"loadBalancerSKU": "always",
	"outboundType": "always",
	"virtualNetwork.cidrBlock": "always",
	"virtualNetwork.subnet.name": "always",
	"virtualNetwork.subnet.cidrBlock": "always",
	"apiServerAccessProfile.enablePrivateCluster": "always",
	"apiServerAccessProfile.enablePrivateClusterPublicFQDN": "always",
	"apiServerAccessProfile.privateDNSZone": "always",
}

_fixed_in_plane := {
	"resourceGroupName": "always",
	"nodeResourceGroupName": "always",
	"httpProxyConfig": "always",
	"azureEnvironment": "always",
	"dnsPrefix": "always",
	"virtualNetwork.name": "always",
	"virtualNetwork.resourceGroup": "always",
	"disableLocalAccounts": "once set",
}

# The profiles that must stay, each with the way to turn it off.
_kept := {
	["aadProfile"]: "keep it: Entra ID cannot be turned off",
	["securityProfile", "azureKeyVaultKms"]: "keep it, with enabled: false",
	["securityProfile", "workloadIdentity"]: "keep it, with enabled: false",
	["securityProfile", "imageCleaner"]: "keep it, with enabled: false",
	["securityProfile", "defender"]: "keep it, with securityMonitoring.enabled: false",
}

refusals contains found if some found in changes.refusals(_fixed, _old, _new)

refusals contains changes.late_subscription

refusals contains found if {
	not capz.template
	some found in (changes.refusals(_fixed_in_plane, _old, _new) | _of_plane)
}

refusals contains _removed(path, fix) if some path, fix in _kept

refusals contains _turned_off(["aadProfile", "managed"]) if is_object(_new.aadProfile)

refusals contains capz.refusal(["aadProfile", "adminGroupObjectIDs"], "is empty", "name at least one group") if {
	is_object(_old.aadProfile)
	capz.get(_new.aadProfile, ["adminGroupObjectIDs"], []) == []
}

refusals contains capz.refusal(["version"], $"goes back from {_old.version}", "keep that version, or go to a later one") if {
	_earlier(_new.version, _old.version)
}

refusals contains found if {
	some [i, before] in _kept_extensions
	some key in ["extensionType", "plan", "releaseTrain", "version"]
	path := ["extensions", i, key]
	some found in changes.differences(path, _named(before[key]), _named(_new.extensions[i][key]))
}

refusals contains changes.refusal(["extensions", i, "identity"]) if {
	some [i, before] in _kept_extensions
	capz.get(before, ["identity"], "") != capz.get(_new.extensions[i], ["identity"], "")
}

# CAPZ compares two pointers here, so no scope equals another.
refusals contains capz.refusal(["extensions", i, "scope"], "counts as changed in every update", fix) if {
	some [i, before] in _kept_extensions
	some extension in [before, _new.extensions[i]]
	is_object(extension.scope)
	fix := "remove the extension in one update, and add it without a scope in the next"
}

_of_plane contains _removed(["autoUpgradeProfile", "upgradeChannel"], "keep it, with the value none")

_of_plane contains _turned_off(["oidcIssuerProfile", "enabled"])

_of_plane contains changes.refusal(["sshPublicKey"]) if {
	before := capz.get(_old, ["sshPublicKey"], false)
	now := capz.get(_new, ["sshPublicKey"], false)
	before != now
	not [before, is_string(now)] == ["", true] # the stored key is a random one, and may be this
}

_of_plane contains changes.refusal(["fleetsMember", "name"]) if {
	before := capz.get(_old.fleetsMember, ["name"], "")
	not before in {"", capz.get(_new.fleetsMember, ["name"], "")}
}

_of_plane contains capz.refusal(["addonProfiles"], $"no longer holds {profile.name}", "keep it, with enabled: false") if {
	profiles := capz.get(_new, ["addonProfiles"], [])
	names := {capz.or_null(kept, ["name"], "") | some kept in profiles}
	not null in names
	some profile in _old.addonProfiles
	not profile.name in (names | {null})
}

_of_plane contains capz.refusal(["networkPluginMode"], "becomes overlay beside a networkPolicy", "keep the earlier mode") if {
	_new.networkPluginMode == "overlay"
	capz.lacks(_old, ["networkPluginMode"])
	capz.has(_old, ["networkPolicy"])
}

_of_plane contains capz.refusal(["version"], $"is before {upgraded}, to which AKS has upgraded", "use that or a later one") if {
	trim_prefix(_new.version, "v") != trim_prefix(_old.version, "v")
	upgraded := input.upstream.oldObject.status.autoUpgradeVersion
	_earlier(_new.version, upgraded)
}

_removed(path, fix) := capz.refusal(path, "is removed", fix) if {
	capz.has(_old, path)
	capz.lacks(_new, path)
}

_turned_off(path) := capz.refusal(path, "is turned off", "keep it true") if {
	capz.get(_old, path, false) == true
	capz.get(_new, path, null) == false
}

_earlier(version, other) if {
	[a, b] := [trim_prefix(text, "v") | some text in [version, other]; is_string(text)]
	semver.is_valid(a)
	semver.is_valid(b)
	semver.compare(a, b) < 0
}

_kept_extensions contains [i, before] if {
	some i, extension in _new.extensions
	is_string(extension.name)
	some before in _old.extensions
	before.name == extension.name
}

# A plan gets a default name.
_named(value) := object.union({"name": capz.joined([capz.metadata.name, "-", capz.or_null(value, ["product"], "")])}, value) if {
	is_object(value)
} else := value
