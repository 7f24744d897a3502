apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: cilium
spec:
  clusterSelector:
    matchLabels: {cni: cilium}
  repoURL: https://helm.cilium.io
  chartName: cilium
  valuesTemplate: |
    ipam:
      operator:
        clusterPoolIPv4PodCIDRList:
        {{- range .Cluster.spec.clusterNetwork.pods.cidrBlocks }}
        - {{ . }}
        {{- end }}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  labels: {cni: cilium}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
