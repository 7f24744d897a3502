# A healthy cluster, a day old: a control plane machine, a worker, and a pool with one instance.
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cni: calico}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: net}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: plane}
status:
  initialization: {infrastructureProvisioned: true, controlPlaneInitialized: true}
  conditions:
  - {type: Available, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: ControlPlaneInitialized, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: RemoteConnectionProbe, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: Deleting, status: "False", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: net
  creationTimestamp: "2026-03-01T12:00:00Z"
  finalizers: [azurecluster.infrastructure.cluster.x-k8s.io]
spec:
  location: westeurope
  subscriptionID: bbbbbbbb-cccc-4ddd-8eee-ffffffffffff
status:
  ready: true
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata:
  name: group
  creationTimestamp: "2026-03-01T12:00:00Z"
  ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: net}]
status:
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: plane
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  replicas: 1
status:
  conditions:
  - {type: Available, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: Initialized, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: Deleting, status: "False", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: workers
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  clusterName: shop
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: plane-a
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop, cluster.x-k8s.io/control-plane: ""}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachine, name: plane-a}
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: plane-a}}
status:
  nodeRef: {name: plane-a}
  conditions:
  - {type: NodeReady, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata:
  name: plane-a
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
  uid: uid-of-plane-a
spec:
  providerID: azure:///subscriptions/bbbbbbbb-cccc-4ddd-8eee-ffffffffffff/resourceGroups/shop/providers/Microsoft.Compute/virtualMachines/plane-a
status:
  ready: true
  vmState: Succeeded
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: VMRunning, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: plane-a
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  conditions:
  - {type: DataSecretAvailable, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: workers-a
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, name: workers}]
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachine, name: workers-a}
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: workers-a}}
status:
  nodeRef: {name: workers-a}
  conditions:
  - {type: NodeReady, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata:
  name: workers-a
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
  uid: uid-of-workers-a
spec:
  providerID: azure:///subscriptions/bbbbbbbb-cccc-4ddd-8eee-ffffffffffff/resourceGroups/shop/providers/Microsoft.Compute/virtualMachines/workers-a
status:
  ready: true
  vmState: Succeeded
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
  - {type: VMRunning, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: workers-a
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  conditions:
  - {type: DataSecretAvailable, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: pool
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  replicas: 1
  template: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: pool}}}
status:
  readyReplicas: 1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: pool
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
status:
  ready: true
  provisioningState: Succeeded
  conditions:
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:00:00Z"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePoolMachine
metadata:
  name: pool-37
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: shop}
  ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachinePool, name: pool}]
spec:
  providerID: azure:///subscriptions/bbbbbbbb-cccc-4ddd-8eee-ffffffffffff/resourceGroups/shop/providers/Microsoft.Compute/virtualMachineScaleSets/pool/virtualMachines/37
status:
  ready: true
  provisioningState: Succeeded
  nodeRef: {name: pool000011}
