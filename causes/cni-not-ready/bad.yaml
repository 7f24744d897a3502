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
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: shop-0
  creationTimestamp: "2026-03-02T11:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  nodeRef: {name: shop-0}
  conditions:
  - type: InfrastructureReady
    status: "True"
    reason: Ready
    lastTransitionTime: "2026-03-02T11:10:00Z"
  - type: NodeReady
    status: "False"
    reason: NodeNotReady
    lastTransitionTime: "2026-03-02T11:10:00Z"
    message: |-
      container runtime network not ready: NetworkPluginNotReady: cni plugin not initialized
