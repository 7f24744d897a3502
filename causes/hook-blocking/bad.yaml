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
    reason: ClusterUpgrading
    lastTransitionTime: "2026-03-02T11:10:00Z"
    message: |-
      Cluster is upgrading to v1.34.0
        * Following hooks are blocking upgrade: BeforeClusterUpgrade: waiting for a snapshot
