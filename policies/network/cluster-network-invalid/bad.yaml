# kubeadm takes no service range larger than a /12.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  clusterNetwork:
    services: {cidrBlocks: [100.64.0.0/11]}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
