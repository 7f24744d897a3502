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
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata:
  name: shop
  creationTimestamp: "2026-03-02T11:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  conditions:
  - type: Ready
    status: "False"
    reason: Failed
    lastTransitionTime: "2026-03-02T11:10:00Z"
    message: |-
      dial tcp: lookup login.microsoftonline.com on 10.96.0.10:53: server misbehaving
