apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: westeurope
  subscriptionID: bbbbbbbb-cccc-4ddd-8eee-ffffffffffff
  identityRef: {kind: AzureClusterIdentity, name: platform}
  networkSpec:
    vnet:
      cidrBlocks: [10.0.0.0/15]
