# After it: the release has another namespace.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: calico
spec:
  clusterSelector:
    matchLabels: {cni: calico}
  repoURL: https://docs.tigera.io/calico/charts
  chartName: tigera-operator
  namespace: calico
