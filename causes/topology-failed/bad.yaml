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
  conditions:
  - type: TopologyReconciled
    status: "False"
    reason: ReconcileFailed
    lastTransitionTime: "2026-03-02T11:10:00Z"
    message: |-
      failed to retrieve ClusterClass default/small: not found
