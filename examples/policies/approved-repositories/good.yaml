# From the organisation's mirror.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: ingress
spec:
  clusterSelector:
    matchLabels: {ingress: nginx}
  repoURL: oci://charts.example.com/mirror
  chartName: ingress-nginx
