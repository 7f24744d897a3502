apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: westeurope
  subscriptionID: bbbbbbbb-cccc-4ddd-8eee-ffffffffffff
  identityRef: {kind: AzureClusterIdentity, name: platform}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: search
spec:
  resourceGroup: search
  location: westeurope
  subscriptionID: bbbbbbbb-cccc-4ddd-8eee-ffffffffffff
  identityRef: {kind: AzureClusterIdentity, name: platform}
