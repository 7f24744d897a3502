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
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmReleaseProxy
metadata:
  name: cilium-shop
  creationTimestamp: "2026-03-02T11:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  chartName: cilium
status:
  conditions:
  - type: HelmReleaseReady
    status: "False"
    reason: HelmInstallOrUpgradeFailed
    lastTransitionTime: "2026-03-02T11:10:00Z"
    message: |-
      chart "cilium" version "9.9.9" not found
