apiVersion: capz-guard.dev/v1
kind: Snapshot
time: "2026-03-02T12:00:00Z"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  creationTimestamp: "2026-03-02T11:00:00Z"
status:
  phase: Provisioning
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
  creationTimestamp: "2026-03-02T11:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
---
apiVersion: v1
kind: Event
metadata: {name: shop.1}
involvedObject: {kind: AzureCluster, name: shop}
type: Warning
reason: CreateClusterScopeFailed
lastTimestamp: "2026-03-02T11:50:00Z"
message: |-
  failed to create scope: Unable to fetch ClientSecret: Secret "azure" not found
