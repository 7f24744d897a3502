package rules.images["azure-linux-firewall_test"]

import data.fixture
import data.rules.images["azure-linux-firewall"] as rule

found(name, changes) := result if result := rule.findings with input as fixture.review_template(name, changes)

booting(publisher) := fixture.template({"image": {"marketplace": {
	"publisher": publisher, "offer": "azure-linux-3",
	"sku": "azure-linux-3", "version": "latest",
}}})

running(command) := found("control_plane_vm", {
	"control_plane_vm": booting("MicrosoftCBLMariner"),
	"control_plane": {"spec": {"kubeadmConfigSpec": {"preKubeadmCommands": [command]}}},
})

test_shut if fixture.only(running("swapoff -a"), ["KubeadmControlPlane shop"])

test_look_alikes if {
	count(running("iptables -A INPUT -p tcp --dport 6443 -j ACCEPT")) == 0
	count(running("bash /opt/prepare.sh")) == 0
	count(found("control_plane_vm", {"control_plane_vm": booting("example")})) == 0
	count(found("worker_vm", {"worker_vm": booting("MicrosoftCBLMariner")})) == 0
}
