apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata:
  name: shop
spec:
  version: v1.34.3
  location: westeurope
  resourceGroupName: shop
  subscriptionID: bbbbbbbb-cccc-4ddd-8eee-ffffffffffff
  identityRef: {kind: AzureClusterIdentity, name: platform}
  networkDataplane: cilium
  networkPluginMode: overlay
  networkPolicy: cilium
