package causes["controller-not-running_test"]

import data.causes["controller-not-running"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

owned(kind, owner) := dump.item(kind, "shop", {"metadata": {"ownerReferences": [dump.ref(owner, "shop")]}})

test_capz if found(dump.of([owned("AzureManagedControlPlane", "Cluster")])) == {"AzureManagedControlPlane/shop"}

test_cluster_api if found(dump.of([dump.item("Cluster", "shop", {})])) == {"Cluster/shop"}

test_aso if {
	found(dump.of([dump.item("AzureCluster", "shop", {}), owned("ResourceGroup", "AzureCluster")])) == {"ResourceGroup/shop"}
	found(dump.vm_error("group failed to create or update. err: ready status unknown")) == {"AzureMachine/shop-0"}
}

test_an_event_is_a_touch if {
	found(dump.of([owned("AzureCluster", "Cluster"), dump.event("AzureCluster", "shop", "Any", "thing", 1)])) == set()
}

test_without_events_it_names_both if {
	some finding in cause.findings with input as dump.of([owned("AzureCluster", "Cluster")])
	contains(finding.message, "identity-not-found")
}

test_with_events_it_names_one if {
	some finding in cause.findings with input as dump.of([owned("AzureCluster", "Cluster"), dump.event("Cluster", "shop", "Any", "", 1)])
	finding.message == "CAPZ has not touched AzureCluster/shop."
}
