package lib

# METADATA
# scope: document
# description: >-
#   True when a text in a `bootstrap_spec` holds a placeholder, such as `@@ZONE@@` or `__ZONE__`, that the machine's own
#   commands replace, or may: they edit a file and name the placeholder, or run a script that cannot be read.
replaced_at_boot(spec, text) if {
	some pattern in [_marked_word, `\b[A-Z][A-Z\d_]+\b`, `(?i)\w*(placeholder|replace|change_?me)\w*`]
	some placeholder in regex.find_n(pattern, text, -1)
	code := _code(spec.value)
	regex.match(`(?i)\b(sed|awk|perl|python3?|yq|envsubst|replace)\b`, code)
	contains(replace(code, `\`, ""), placeholder)
}

replaced_at_boot(spec, text) if {
	regex.match(_marked_word, text)
	_runs_unread_code(spec.value)
}

replaced_at_boot(spec, text) if {
	contains(text, "$")
	contains(_code(spec.value), "envsubst")
}

_marked_word := `[@%#!~^+*|<\[{]+[\w.-]+[@%#!~^+*|>\]}]+|__[\w.-]+__|\b_\w+_\b`
