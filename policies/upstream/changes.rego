# METADATA
# description: Finds what an update changes among the fields that CAPZ keeps fixed.
package upstream.changes

import data.upstream.capz

# One finding for each entry of a table whose field differs between two defaulted specs. The table gives each
# dotted path as fixed "always", or "once set". A field that neither version writes keeps its stored default.
refusals(table, old, new) := {found |
	some dotted, when in table
	path := [key | some key in split(dotted, "."); key != ""]
	_at(capz.old_given, path) != _at(capz.given, path)
	_fixed(when, _at(old, path))
	some found in differences(path, _at(old, path), _at(new, path))
}

_at(spec, []) := spec

_at(spec, path) := capz.or_null(spec, path, _absent) if count(path) > 0

_absent := {"absent"}

_fixed("always", _)

_fixed("once set", old) if not old in {_absent, 0}

# A set with the finding for the first known difference between two values, or an empty one.
differences(path, old, new) := {refusal(array.concat(path, min(below))) |
	old != new
	below := {leaf |
		some leaf in (_leaves(old) | _leaves(new))
		_differ(_at({"top": old}, array.concat(["top"], leaf)), _at({"top": new}, array.concat(["top"], leaf)))
	}
}

_leaves(value) := {node[0] |
	value != _absent
	node := walk(value)
	_is_leaf(node[1])
}

_is_leaf(value) if not type_name(value) in {"object", "array"}

_is_leaf(value) if value in [{}, []]

# An empty map and a full one differ in the leaves of the full one, if those are known.
_differ(old, new) if {
	not null in [old, new]
	old != new
	[is_object(old), is_object(new)] != [true, true]
}

refusal(path) := {
	"path": array.concat(capz.root, path),
	"message": $"{capz.spelt(array.concat(capz.root, path))} changes, which CAPZ does not allow once the {capz.kind} exists.",
	"fix": _advice(path),
}

_advice(path) := "give the key that is stored: for an empty one, CAPZ makes up another at each apply" if {
	"sshPublicKey" in path
	capz.get(capz.given, path, "") == ""
} else := $"make a new {capz.kind} under another name, and point its owner at it" if {
	capz.template
} else := $"keep the earlier value, or make a new {capz.kind}"

# True unless two lists are known to differ in more than their order.
same_entries(old, new) if null in [old, new]

same_entries(old, new) if null in array.flatten([old, new])

same_entries(old, new) if sort(old) == sort(new)

# The finding for a subscriptionID that was empty. If only a file says so, the webhook of capz-guard may have filled it.
late_subscription := object.union(refusal(["subscriptionID"]), {"basis": _late_basis}) if {
	capz.lacks(capz.old_given, ["subscriptionID"])
	capz.has(capz.given, ["subscriptionID"])
}

default _late_basis := "likely"

_late_basis := "certain" if input.upstream.stored

_late_basis := "certain" if capz.template
