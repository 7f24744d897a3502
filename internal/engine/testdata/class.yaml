# A correct cluster of a class. Tests put image ids in place of the two words in capitals.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: network}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: control}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: control}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: join}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: vm}
  variables:
  - {name: image, required: true, schema: {openAPIV3Schema: {type: string}}}
  patches:
  - name: image
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachineTemplate
        matchResources: {machineDeploymentClass: {names: [worker]}}
      jsonPatches:
      - op: add
        path: /spec/template/spec/image/id
        valueFrom: {variable: image}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: azure
  labels: {clusterctl.cluster.x-k8s.io/move-hierarchy: "true"}
spec:
  type: WorkloadIdentity
  tenantID: 3d9b6f10-52c7-4e8a-b1f4-70a2c8e5d913
  clientID: b7e41a08-6c2d-4f93-85ab-d10c39f7e264
  allowedNamespaces: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterTemplate
metadata: {name: network}
spec:
  template:
    spec:
      location: westeurope
      subscriptionID: 9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146
      identityRef: {kind: AzureClusterIdentity, name: azure}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: control}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        initConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}
        joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: control}
spec:
  template:
    spec:
      vmSize: Standard_D2s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
      image: {id: GOOD}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: vm}
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
      image: {id: replace-me}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: join}
spec:
  template:
    spec:
      joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  labels: {cni: calico}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
  topology:
    classRef: {name: standard}
    version: v1.34.3
    controlPlane: {replicas: 3}
    variables:
    - {name: image, value: IMAGE}
    workers:
      machineDeployments:
      - {class: worker, name: main, replicas: 2}
