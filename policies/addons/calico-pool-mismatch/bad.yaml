# Calico's pool is that of another cluster.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: calico
spec:
  clusterSelector:
    matchLabels: {cni: calico}
  repoURL: https://docs.tigera.io/calico/charts
  chartName: tigera-operator
  valuesTemplate: |
    installation:
      calicoNetwork:
        ipPools:
        - {cidr: 10.244.0.0/16, encapsulation: VXLAN}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  labels: {cni: calico}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
