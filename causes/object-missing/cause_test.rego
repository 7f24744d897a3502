package causes["object-missing_test"]

import data.causes["object-missing"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

absent := dump.condition("InfrastructureReady", "False", "ObjectDoesNotExist", "AzureCluster does not exist", 3)

blocked(status) := dump.condition("ScalingUp", status, "", "blocked because KubeadmConfigTemplate and AzureMachineTemplate do not exist", 3)

test_the_infrastructure if found(dump.of([dump.cluster([absent])])) == {"Cluster/shop"}

test_a_template if found(dump.of([dump.saying("MachineDeployment", "workers", blocked("True"))])) == {"MachineDeployment/workers"}

test_a_secret_of_an_aso_object if found(dump.aso_error("ManagedCluster", "SecretNotFound", "no Secret")) == {"ManagedCluster/shop"}

test_the_template_of_a_retired_set if found(dump.of([dump.saying("MachineSet", "old", blocked("False"))])) == set()

test_the_rest_of_an_apply_may_follow if {
	found(dump.of([object.union(dump.cluster([absent]), {"metadata": {"creationTimestamp": dump.ago(3)}})])) == set()
}
