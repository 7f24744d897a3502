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
  - type: ControlPlaneInitialized
    status: "True"
    reason: Initialized
    lastTransitionTime: "2026-03-02T11:10:00Z"
  - type: RemoteConnectionProbe
    status: "False"
    reason: ProbeFailed
    lastTransitionTime: "2026-03-02T11:10:00Z"
    message: |-
      Remote connection probe failed, probe last succeeded at 2026-03-02T11:09:00Z
