# The annotation has been removed, so the last object can be deleted.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: westeurope
  subscriptionID: bbbbbbbb-cccc-4ddd-8eee-ffffffffffff
  identityRef: {kind: AzureClusterIdentity, name: platform}
