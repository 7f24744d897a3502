# METADATA
# title: Samples in templates
# description: >-
#   What authors put in a template for a class's patch to replace. A finding at such a value waits until something
#   uses the template, and is never dropped.
package lib.templates

# METADATA
# description: The paths of the values of the template under review that are blank or read like samples.
# scope: document
samples contains array.concat(_root, path) if {
	[path, value] := walk(input.object.spec.template.spec)
	is_string(value)
	_sample(path, value)
}

samples contains _image if {
	input.object.kind == "AzureMachineTemplate"
	not input.object.spec.template.spec.image
}

_root := ["spec", "template", "spec"]

_image := array.concat(_root, ["image"])

_sample(_, "")

_sample(_, value) if regex.match(_stand_in, value)

_sample(_, value) if {
	startswith(value, "/")
	some segment in split(value, "/")
	regex.match(_stand_in, segment)
}

# Names in Azure may hold any word, so these count only in other values.
_sample(path, value) if {
	not startswith(value, "/")
	not _names_image(path)
	regex.match(`(?i)(replace|change|fill|patch)[-_ ]?me|placeholder|overrid|overwrit|replaced|(patched|set)[-_ ]by|to[-_ ]be[-_ ]`, value)
}

_sample(path, value) if {
	_names_image(path)
	value == path[2]
}

_sample(path, "0.0.0") if path[0] == "image"

_names_image(path) if {
	path[0] == "image"
	path[2] != "version"
}

_stand_in := concat("", [
	`(?i)^(<.*>|\{\{.*|\$\(.*|x{3,}|x\.y\.z|changeit|todo|tbd|unset|dummy|placeholder|patched|replaced|overridden`,
	`|(replace|change|fill|patch)[-_ ]?me|(to|will)[-_ ]be[-_ ].*|.*[-_ ]by[-_ ].*(class|patch).*)$`,
])
