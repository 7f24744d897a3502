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
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePoolMachine
metadata:
  name: shop-pool-2
  creationTimestamp: "2026-03-02T11:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  provisioningState: Failed
---
apiVersion: v1
kind: Event
metadata: {name: shop-pool-2.1}
involvedObject: {kind: AzureMachinePoolMachine, name: shop-pool-2}
type: Warning
source: {component: boot log}
lastTimestamp: "2026-03-02T11:50:00Z"
message: |-
  could not find a JWS signature in the cluster-info ConfigMap for token ID "abcdef"
