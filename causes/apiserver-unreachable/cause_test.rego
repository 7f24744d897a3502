package causes["apiserver-unreachable_test"]

import data.causes["apiserver-unreachable"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

probe(message, minutes) := dump.cluster([dump.condition("RemoteConnectionProbe", "False", "ProbeFailed", message, minutes)])

test_a_lost_probe if found(dump.of([probe("probe failed, probe last succeeded at noon", 11)])) == {"Cluster/shop"}

test_after_a_restart_of_the_controller if found(dump.of([probe("probe failed", 11), dump.joined("shop-0", [])])) == {"Cluster/shop"}

test_a_short_loss if found(dump.of([probe("probe failed, probe last succeeded at noon", 3)])) == set()

test_not_yet_established if found(dump.of([probe("Remote connection not established yet", 11)])) == set()
