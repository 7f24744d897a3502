# The add-on is in a namespace without Clusters.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: ingress
  namespace: addons
spec:
  clusterSelector:
    matchLabels: {ingress: nginx}
  repoURL: https://kubernetes.github.io/ingress-nginx
  chartName: ingress-nginx
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  labels: {ingress: nginx}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
