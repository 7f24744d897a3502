package lib

import data.facts
import data.lib.known

# METADATA
# description: >-
#   True when the control plane's own commands or files install something that matches a regular expression, or may:
#   when they run a script or apply a manifest that cannot be read.
control_plane_installs(pattern) if {
	some spec in _control_plane_specs
	_may_install(spec, pattern)
}

# METADATA
# description: True when the control plane's own commands or files match a regular expression anywhere outside their comments.
control_plane_mentions(pattern) if {
	some spec in _control_plane_specs
	text := concat("\n", [bootstrap_text({"value": spec}), _code(spec)])
	regex.match(pattern, regex.replace(text, `(?m)(^|\s)#.*|flannel-backend\W+none`, ""))
}

_control_plane_specs := array.flatten([
	[_spec_at(plane, ["spec", "kubeadmConfigSpec"]) | some plane in input.cluster.KubeadmControlPlane],
	[_spec_at(plane, ["spec", "kthreesConfigSpec"]) | some plane in input.cluster.KThreesControlPlane],
	[_spec_at(plane, ["spec"]) | some plane in input.cluster.RKE2ControlPlane],
	[_spec_at(group.bootstrap, ["spec"]) | some group in input.groups; group.owner.metadata.labels["cluster.x-k8s.io/control-plane"]],
])

_spec_at(holder, path) := spec if {
	spec := known.get(holder, path, {})
} else := null

_may_install(null, _)

_may_install(spec, _) if spec.manifestsConfigMapReference.name != ""

_may_install(spec, pattern) if {
	text := bootstrap_text({"value": spec})
	regex.match(facts.addons.install_command, text)
	regex.match(pattern, text)
}

_may_install(spec, pattern) if {
	some file in spec.files
	regex.match(facts.addons.applied_folders, file.path)
	_may_hold(file, pattern)
}

_may_install(spec, pattern) if {
	some line in split(_code(spec), "\n")
	regex.match(facts.addons.apply_command, line)
	not _applies_something_else(spec, line, pattern)
}

_may_install(spec, _) if _runs_unread_code(spec)

_runs_unread_code(spec) if {
	some list in array.concat(_command_lists, ["files"])
	null in array.flatten([spec[list]])
}

_runs_unread_code(spec) if regex.match(facts.addons.piped_script, _code(spec))

_runs_unread_code(spec) if {
	some expression in facts.addons.script_names
	some [_, script] in regex.find_all_string_submatch_n(expression, _code(spec), -1)
	not _base_name(script) in {_base_name(file.path) | some file in spec.files; _readable(file)}
}

_runs_unread_code(spec) if {
	some file in spec.files
	not _readable(file)
	not regex.match(facts.addons.data_file, file.path)
	contains(_code(spec), _base_name(file.path))
}

# All that a machine may run, with continued lines joined.
_code(spec) := replace(concat("\n", texts), "\\\n", " ") if {
	texts := array.flatten([
		[command | some list in _command_lists; some command in spec[list]; is_string(command)],
		[file.content | some file in spec.files; _readable(file)],
		[spec.ignition.containerLinuxConfig.additionalConfig | is_string(spec.ignition.containerLinuxConfig.additionalConfig)],
	])
}

_readable(file) if {
	is_string(file.content)
	not file.contentFrom
	object.get(file, "encoding", "") == ""
}

_may_hold(file, pattern) if {
	not _readable(file)
} else if {
	some expression in [pattern, facts.addons.installer_manifest]
	regex.match(expression, file.content)
}

_applies_something_else(spec, line, pattern) if {
	[[_, path]] := regex.find_all_string_submatch_n(`\s(?:-f|--filename)[\s=]+["']?([^\s"';]+)`, line, -1)
	not contains(line, "helm")
	some file in spec.files
	file.path == path
	not _may_hold(file, pattern)
}

_base_name(path) := regex.replace(path, `^.*/`, "")
