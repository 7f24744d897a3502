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
apiVersion: containerservice.azure.com/v1api20250801
kind: ManagedCluster
metadata:
  name: shop
  creationTimestamp: "2026-03-02T11:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  conditions:
  - type: Ready
    status: "False"
    reason: K8sVersionNotSupported
    lastTransitionTime: "2026-03-02T11:10:00Z"
    message: |-
      Version 1.27.3 is not supported in this region.
