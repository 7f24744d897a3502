# UK South has availability zones.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: uksouth
  subscriptionID: 9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146
  identityRef: {kind: AzureClusterIdentity, name: azure}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: shop-workers
spec:
  clusterName: shop
  selector:
    matchLabels: {pool: shop-workers}
  template:
    metadata:
      labels: {pool: shop-workers}
    spec:
      clusterName: shop
      version: v1.34.3
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-workers}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-workers}
      failureDomain: "2"
