apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  annotations: {capz-guard.dev/cni: manual}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: westeurope
  subscriptionID: 9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146
  identityRef: {kind: AzureClusterIdentity, name: azure}
