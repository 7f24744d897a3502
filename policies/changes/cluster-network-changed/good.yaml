# Before the change.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
