# The Secret has the type that Cluster API applies.
apiVersion: v1
kind: Secret
metadata:
  name: team
type: addons.cluster.x-k8s.io/resource-set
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
