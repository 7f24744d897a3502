# METADATA
# title: Helpers for the rules that predict CAPZ's webhooks
# description: >-
#   They read input.upstream, where an empty value is absent and an unknown one is null. A path starts at the object's
#   spec, or at spec.template.spec in a template, so that a kind and its template share their checks.
package upstream.capz

kind := input.upstream.object.kind

template if endswith(kind, "Template")

default root := ["spec"]

root := ["spec", "template", "spec"] if template

metadata := input.upstream.object.metadata

# The spec as it is written, without CAPZ's defaults.
given := get(input.upstream.object, root, {})

# The same of the earlier version. Undefined for a creation.
old_given := get(input.upstream.oldObject, root, {})

updating if input.upstream.oldObject

creating if {
	input.upstream.object
	not updating
}

# The value at a path, or the fallback where it is absent. Undefined where it is unknown.
get(obj, path, fallback) := value if {
	is_object(obj)
	value := object.get(obj, path, null)
	value != null
} else := fallback if {
	is_object(obj)
	every i, _ in path {
		object.get(obj, array.slice(path, 0, i + 1), {}) != null
	}
}

# The same, but null where it is unknown.
or_null(obj, path, fallback) := value if {
	value := get(obj, path, fallback)
} else := null

has(obj, path) if get(obj, path, null) != null

lacks(obj, path) if get(obj, path, null) == null

# The defaults, overlaid with what is written. Null if that is unknown.
overlay(defaults, written) := object.union(defaults, written) if {
	is_object(written)
} else := null

# The parts joined, or null if one is unknown.
joined(parts) := concat("", parts) if {
	not null in parts
} else := null

# A finding. The problem follows the field's name in a sentence.
refusal(path, problem, fix) := refusal_at(array.concat(root, path), problem, fix)

# The same for a path from the top of the object.
refusal_at(path, problem, fix) := {"path": path, "message": $"{spelt(path)} {problem}, so CAPZ will refuse the {kind}.", "fix": fix}

spelt(path) := trim_left(concat("", [_segment(segment) | some segment in path]), ".")

_segment(key) := $".{key}" if {
	is_string(key)
} else := $"[{key}]"

# The finding for a value that does not fit a form, which has a pattern and says in words what it takes.
misfit(path, value, form) := refusal(path, "does not have the required form", $"use {form.words}") if {
	is_string(value)
	not regex.match(form.pattern, value)
}

out_of_range(path, value, least, most) := refusal(path, $"is {value}", $"use a value from {least} to {most}") if {
	is_number(value)
	_outside(value, least, most)
}

_outside(value, least, _) if value < least

_outside(value, _, most) if value > most

# The positions of the values that came earlier in the list too.
repeats(values) := {i |
	some i, value in values
	value != null
	value in array.slice(values, 0, i)
}

azure_name := {"pattern": `^[-\w.]+$`, "words": "letters, digits, '-', '_' and '.'"}

bad_ssh_key(path) := refusal(path, "is not base64", "give the public key encoded, as `base64 -w0 id_rsa.pub` prints it") if {
	input.upstream.sshKey == "not base64"
} else := refusal(path, "does not decode to an SSH public key", "encode the whole line of the .pub file with base64") if {
	input.upstream.sshKey == "not a key"
}

bad_range(path, block) := refusal(path, "is no address range", "write it as an address and a length, as in 10.0.0.0/16") if {
	is_string(block)
	not net.cidr_is_valid(block)
}

# True unless the text is known to be no address in any of the ranges.
may_lie_in(address, blocks) if null in [address, blocks]

may_lie_in(_, blocks) if null in blocks

may_lie_in(address, blocks) if {
	is_string(address)
	host := concat("/", [address, {true: "128", false: "32"}[contains(address, ":")]])
	net.cidr_is_valid(host)
	some block in blocks
	net.cidr_is_valid(block)
	net.cidr_intersects(block, host)
}

# The first address of a range as it is written, by which CAPZ places a subnet.
start(block) := split(block, "/")[0] if {
	is_string(block)
	net.cidr_is_valid(block)
}

# The name of the template, for an object that a class renders.
rendered_from := split(metadata.annotations["capz-guard.dev/rendered-from"], "/")[1]
