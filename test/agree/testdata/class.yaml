# A class in Cluster API v1beta2 whose variables reach fields that upstream checks, and a Cluster of it.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: standard}
    healthCheck:
      checks: {nodeStartupTimeoutSeconds: 600}
  workers:
    machineDeployments:
    - class: workers
      naming: {template: "{{ .cluster.name }}-{{ .random }}"}
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: standard}
  variables:
  - {name: location, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: vnetCIDR, required: false, schema: {openAPIV3Schema: {type: string, default: 10.0.0.0/8}}}
  - {name: diskSizeGB, required: false, schema: {openAPIV3Schema: {type: integer, default: 128}}}
  - name: team
    required: false
    schema:
      openAPIV3Schema:
        type: string
        maxLength: 20
        x-kubernetes-validations: [{rule: self == oldSelf, message: a cluster stays with its team}]
  patches:
  - name: cluster
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureClusterTemplate
        matchResources: {infrastructureCluster: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/location, valueFrom: {variable: location}}
      - {op: add, path: /spec/template/spec/networkSpec/vnet/cidrBlocks, valueFrom: {template: '["{{ .vnetCIDR }}"]'}}
  - name: disks
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachineTemplate
        matchResources: {machineDeploymentClass: {names: [workers]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/osDisk/diskSizeGB, valueFrom: {variable: diskSizeGB}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterTemplate
metadata: {name: standard}
spec:
  template:
    spec:
      location: westeurope
      subscriptionID: ${AZURE_SUBSCRIPTION_ID}
      identityRef: {kind: AzureClusterIdentity, name: platform}
      networkSpec:
        vnet: {cidrBlocks: [10.0.0.0/8]}
        subnets:
        - {name: control-plane, role: control-plane}
        - name: nodes
          role: node
          securityGroup:
            securityRules: [{name: web, description: Web, direction: Inbound, protocol: Tcp, priority: 200}]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: standard}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        initConfiguration: &kubelet
          nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}
        joinConfiguration: *kubelet
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: standard}
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      identity: SystemAssigned
      sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64}
      osDisk: {osType: Linux, diskSizeGB: 128}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: standard}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
  topology:
    classRef: {name: standard}
    version: v1.34.3
    controlPlane: {replicas: 3}
    workers:
      machineDeployments: [{class: workers, name: web, replicas: 2}]
    variables:
    - {name: location, value: westeurope}
    - {name: vnetCIDR, value: 10.0.0.0/8}
    - {name: diskSizeGB, value: 128}
    - {name: team, value: shop}
