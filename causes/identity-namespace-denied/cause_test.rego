package causes["identity-namespace-denied_test"]

import data.causes["identity-namespace-denied"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

given(reason) := dump.of([dump.saying("AzureCluster", "shop", dump.condition("NetworkInfrastructureReady", "False", reason, "", 1))])

test_the_reason_alone if found(given("NamespaceNotAllowedByIdentity")) == {"AzureCluster/shop"}

test_another_reason if found(given("Failed")) == set()
