# A ClusterClass and a Cluster of it, for the identity and add-ons in examples/clusters/correct.yaml.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterTemplate
metadata:
  name: small
spec:
  template:
    spec:
      location: westeurope
      identityRef: {kind: AzureClusterIdentity, name: azure}
      networkSpec:
        subnets:
        - {name: control-plane, role: control-plane}
        - {name: nodes, role: node}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: small
spec:
  template:
    spec:
      kubeadmConfigSpec:
        initConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - {name: cloud-provider, value: external}
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - {name: cloud-provider, value: external}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: small
spec:
  template:
    spec:
      vmSize: Standard_D2s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: small
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
          - {name: cloud-provider, value: external}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: small
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: small}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: small}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: small}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: small}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: small}
  variables:
  - name: subscriptionID
    required: false
    schema:
      openAPIV3Schema: {type: string}
  patches:
  - name: subscription
    enabledIf: '{{ if .subscriptionID }}true{{ end }}'
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureClusterTemplate
        matchResources: {infrastructureCluster: true}
      jsonPatches:
      - op: add
        path: /spec/template/spec/subscriptionID
        valueFrom: {variable: subscriptionID}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  labels:
    cni: calico
    cloud-provider: azure
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  topology:
    classRef: {name: small}
    version: v1.34.3
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
      - {class: worker, name: workers, replicas: 1}
    variables:
    - {name: subscriptionID, value: 9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146}
