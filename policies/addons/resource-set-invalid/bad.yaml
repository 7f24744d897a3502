# The Secret has no type, and so is Opaque.
apiVersion: v1
kind: Secret
metadata:
  name: team
stringData:
  team.yaml: "{apiVersion: v1, kind: Namespace, metadata: {name: team}}"
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: team
spec:
  clusterSelector:
    matchLabels: {team: shop}
  resources:
  - {kind: Secret, name: team}
