# Straight from the internet.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: ingress
spec:
  clusterSelector:
    matchLabels: {ingress: nginx}
  repoURL: https://kubernetes.github.io/ingress-nginx
  chartName: ingress-nginx
