package verdict

import data.diagnosis

checklist := [{"name": stage, "state": stage_state(stage)} | some stage in input.stages; shown(stage)]

shown(stage) if stage in {f.stage | some f in array.concat(roots, waits)}

shown(stage) if {
	not diagnosis.cluster.deleting
	stage in {"control", "identity", "network", "control-plane", "workers"}
}

shown(stage) if {
	not diagnosis.cluster.deleting
	not diagnosis.aks
	stage != "deletion"
}

stage_state(stage) := "failed" if {
	stage in failed_stages
} else := "pending" if {
	position[stage] > min({i | some i, name in input.stages; name in failed_stages})
	not clear(stage)
} else := "waiting" if {
	stage in {wait.stage | some wait in waits}
} else := "ok" if {
	stage in passed
} else := "pending"

clear(stage) if {
	stage in passed
	not stage in ({f.stage | some f in found} | {wait.stage | some wait in waits})
}

failed_stages := {f.stage | some f in roots} | {wait.stage | count(roots) == 0; some wait in waits; overdue(wait)}

passed contains "control"

passed contains "identity" if {
	some o in input.objects
	signs_in(o)
	some condition in o.conditions
	reached_azure(condition)
}

passed contains stage if {
	diagnosis.provisioned
	some stage in ["identity", "network"]
}

passed contains "network" if diagnosis.control_plane.conditions.ManagedClusterRunning

passed contains "network" if {
	some o in input.objects
	o.aso
	o.kind == "ManagedCluster"
	o.conditions.Ready.reason != "WaitingForOwner"
}

passed contains "first-vm" if {
	some m in diagnosis.machines
	diagnosis.running_for(m)
}

passed contains stage if {
	diagnosis.initialized
	some stage in ["first-vm", "control-plane", "add-ons"]
}

passed contains "cloud-provider" if diagnosis.any_joined

passed contains stage if {
	some m in diagnosis.machines
	settled(m)
	some stage in ["cni", "workers"]
}

passed contains "workers" if {
	diagnosis.aks
	diagnosis.initialized
}

passed contains stage if {
	count(roots) + count(waits) == 0
	some stage in input.stages
}

signs_in(o) if o.aso

signs_in(o) if diagnosis.capz(o)

reached_azure(condition) if condition.status == "True"

reached_azure(condition) if {
	some code in condition.azure.codes
	not startswith(code, "AADSTS")
}

missing contains "the Cluster itself" if diagnosis.cluster.absent

missing contains sprintf("the %s of a %s", [kind, o.kind]) if {
	some o in diagnosis.of_kind({"Cluster", "Machine", "MachinePool"})
	not diagnosis.leaving(o)
	some kind in o.lacks
	count([condition | some condition in o.conditions; condition.reason == "ObjectDoesNotExist"]) == 0
}

missing contains "Machines (kubectl get machines)" if {
	count(diagnosis.of_kind({"Machine"})) == 0
	some o in diagnosis.of_kind({"KubeadmControlPlane", "MachineDeployment"})
	o.status.replicas > 0
}

missing contains "Events, which alone hold some errors (kubectl get events)" if {
	state != "healthy"
	not input.seen.events
}

missing contains "ASO's objects, which hold Azure's error codes (kubectl get azure)" if {
	not input.seen.aso
	some stage in failed_stages
	uses_aso(stage)
}

missing contains "the workload cluster's Nodes and Pods (--workload-kubeconfig)" if {
	not diagnosis.aks
	diagnosis.initialized
	not diagnosis.nodes_seen
	some stage in failed_stages
	stage in {"control-plane", "add-ons", "cloud-provider", "cni", "workers"}
}

uses_aso(stage) if stage in {"network", "deletion"}

uses_aso(stage) if {
	diagnosis.aks
	stage != "control"
}

collect contains next if {
	state == "unknown"
	some stage in failed_stages
	some source in sources(stage)
	next := advice[source]
}

sources(stage) := ["capz", "aso", "activity"] if {
	diagnosis.aks
} else := ["capz", "aso", "activity"] if {
	stage in {"identity", "network"}
} else := ["capi", "capz", "activity"] if {
	stage == "deletion"
} else := ["capi", "capz", "boot"]

advice := {
	"capi": "pass Cluster API's log to --logs: kubectl logs -n capi-system deployment/capi-controller-manager",
	"capz": "pass CAPZ's log to --logs: kubectl logs -n capz-system deployment/capz-controller-manager",
	"aso": "pass ASO's log to --logs: kubectl logs -n capz-system deployment/azureserviceoperator-controller-manager",
	"boot": "pass the VM's boot log to --logs: az vm boot-diagnostics get-boot-log -g <group> -n <vm>",
	"activity": "read Azure's activity log: az monitor activity-log list -g <group> --status Failed",
}
