package causes["identity-not-found_test"]

import data.causes["identity-not-found"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

failure := dump.event("AzureCluster", "shop", "CreateClusterScopeFailed", `Unable to fetch ClientSecret: Secret "azure" not found`, 10)

given(more) := dump.of([dump.item("AzureCluster", "shop", more), failure])

test_an_event if found(given({})) == {"AzureCluster/shop"}

test_a_deletion_hangs_too if {
	found(given({"metadata": {"deletionTimestamp": dump.ago(20)}, "status": {"ready": true}})) == {"AzureCluster/shop"}
}

test_an_event_that_the_cluster_got_over if {
	found(given({"status": {"ready": true}})) == set()
	found(given({"status": {"conditions": [dump.condition("VNetReady", "False", "Creating", "", 2)]}})) == set()
}
