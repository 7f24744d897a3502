# METADATA
# title: CAPZ will get no kubeconfig without local accounts
# description: >-
#   Unless the ManagedCluster names userCredentials, and no adminCredentials, CAPZ has ASO fetch the admin's kubeconfig.
#   AKS refuses that when local accounts are disabled, as they are on AKS Automatic. CAPZ also stops when that Secret has
#   the name of its own, `<cluster>-kubeconfig`, which is the one finding here that denies. Local accounts can be disabled
#   only with managed Entra ID.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/managed/asomanagedcluster.md
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/controllers/azureasomanagedcontrolplane_controller.go
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5672
# custom:
#   kinds: [AzureASOManagedControlPlane]
#   basis: likely
#   symptoms:
#   - Getting static credential is not allowed because this cluster is set to disable local accounts
#   - ASO-generated kubeconfig Secret name cannot be
#   - disableLocalAccounts can only be set on Azure AD integration enabled cluster
#   fix: "under spec.operatorSpec.secrets of the ManagedCluster, give only `userCredentials: {name: <cluster>-user-kubeconfig, key: value}`"
package rules.aso["aso-local-accounts"]

import data.lib
import data.lib.aso
import data.lib.known

findings contains {
	"path": path(["disableLocalAccounts"]),
	"message": "local accounts are disabled and CAPZ will ask for the admin's credentials, so the cluster will never get a kubeconfig.",
} if {
	disabled
	asks_for_admin
}

findings contains {
	"path": path(["operatorSpec", "secrets", "userCredentials", "name"]),
	"basis": "related",
	"message": sprintf("without local accounts CAPZ writes the Secret %s itself, and stops when ASO is to write it too.", [name]),
	"fix": sprintf("name it %s-user-kubeconfig", [lib.cluster.metadata.name]),
} if {
	disabled
	not asks_for_admin
	name := secrets.userCredentials.name
	name == concat("", [lib.cluster.metadata.name, "-kubeconfig"])
}

findings contains {
	"path": path(["aadProfile"]),
	"message": "local accounts are disabled without managed Entra ID, so AKS will refuse the cluster.",
	"fix": "set aadProfile.managed to true",
} if {
	spec.disableLocalAccounts == true
	known.get(spec, ["sku", "name"], "") != "Automatic"
	known.get(spec, ["aadProfile", "managed"], false) == false
}

managed_cluster := aso.managed_cluster(input.object)

spec := managed_cluster.value.spec

path(below) := array.flatten([managed_cluster.path, "spec", below])

disabled if spec.disableLocalAccounts == true

disabled if spec.sku.name == "Automatic"

secrets := known.get(spec, ["operatorSpec", "secrets"], {})

asks_for_admin if is_object(secrets.adminCredentials)

asks_for_admin if {
	is_object(secrets)
	not secrets.userCredentials
}
