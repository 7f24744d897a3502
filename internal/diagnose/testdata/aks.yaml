# A healthy AKS cluster, a day old.
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  creationTimestamp: "2026-03-01T12:00:00Z"
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedCluster, name: shop}
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: shop}
status:
  conditions:
  - {type: Available, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: ControlPlaneInitialized, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: Deleting, status: "False", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedCluster
metadata:
  name: shop
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  ready: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata:
  name: shop
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  ready: true
  initialized: true
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: containerservice.azure.com/v1api20250801
kind: ManagedCluster
metadata:
  name: shop
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
  ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlane, name: shop}]
status:
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: pool
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  template: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: pool}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: pool
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  ready: true
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: containerservice.azure.com/v1api20250801
kind: ManagedClustersAgentPool
metadata:
  name: pool
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
  ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePool, name: pool}]
spec:
  owner: {name: shop}
status:
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
