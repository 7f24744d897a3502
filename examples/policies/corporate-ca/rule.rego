# METADATA
# title: The machines do not trust the corporate CA
# description: Adds a command to every new bootstrap. The webhook keeps it there through later applies, and `fix` writes it to the file.
# custom:
#   kinds: [KubeadmConfig, KubeadmConfigTemplate, KubeadmControlPlane]
#   params:
#     command:
#       description: The command that installs the certificate.
#       type: string
#       required: true
package rules.custom["corporate-ca"]

findings contains {
	"path": path,
	"message": "the machines would not trust the corporate CA, and could pull no image through the proxy",
	"fix": sprintf("add the command: %s", [input.params.command]),
	"append": [{"path": path, "value": input.params.command}],
} if {
	path := array.concat(spec_paths[input.object.kind], ["preKubeadmCommands"])
	not input.params.command in object.get(input.object, path, [])
}

spec_paths := {
	"KubeadmConfig": ["spec"],
	"KubeadmConfigTemplate": ["spec", "template", "spec"],
	"KubeadmControlPlane": ["spec", "kubeadmConfigSpec"],
}
