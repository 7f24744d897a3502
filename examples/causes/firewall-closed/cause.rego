# METADATA
# title: The firewall keeps a VM from the package mirror
# description: Our images install packages at first boot, through a firewall that each new subnet must be added to.
# custom:
#   stage: workers
#   symptoms: [Unable to connect to mirror.example.com]
#   fix: add the cluster's node subnet to the firewall's rule for the mirror
package causes.custom["firewall-closed"]

import data.diagnosis

findings contains {"signal": line, "message": "The VM cannot reach the package mirror."} if {
	some machine in diagnosis.machines
	some line in diagnosis.boot_errors(machine)
	contains(line.message, "Unable to connect to mirror.example.com")
}
