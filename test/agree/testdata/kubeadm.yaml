# A cluster in Cluster API v1beta2 that sets many optional fields, so that an edit of one field reaches them.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [172.20.0.0/16]}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: platform}
spec:
  type: UserAssignedMSI
  allowedNamespaces: {}
  clientID: ${AZURE_CLIENT_ID}
  tenantID: ${AZURE_TENANT_ID}
  resourceID: /subscriptions/${AZURE_SUBSCRIPTION_ID}/resourceGroups/hub/providers/Microsoft.ManagedIdentity/userAssignedIdentities/platform
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: shop}
spec:
  location: westeurope
  subscriptionID: ${AZURE_SUBSCRIPTION_ID}
  identityRef: {kind: AzureClusterIdentity, name: platform}
  controlPlaneEndpoint: {host: apiserver.shop.example, port: 6443}
  bastionSpec:
    azureBastion: {sku: Standard, enableTunneling: true}
  networkSpec:
    privateDNSZoneName: shop.example
    privateDNSZoneResourceGroup: hub
    apiServerLB:
      type: Internal
      availabilityZones: ["1", "2"]
      frontendIPs: [{name: api, privateIP: 10.0.0.50}]
    controlPlaneOutboundLB: {frontendIPsCount: 1}
    nodeOutboundLB: {frontendIPsCount: 2}
    vnet:
      name: shop
      cidrBlocks: [10.0.0.0/8]
      tags: {sigs.k8s.io_cluster-api-provider-azure_cluster_shop: owned}
      peerings: [{resourceGroup: hub, remoteVnetName: hub}]
    subnets:
    - {name: control-plane, role: control-plane, cidrBlocks: [10.0.0.0/24]}
    - name: nodes
      role: node
      cidrBlocks: [10.1.0.0/16]
      natGateway: {name: nodes}
      routeTable: {name: nodes}
      securityGroup:
        name: nodes
        securityRules:
        - {name: web, description: Web, direction: Inbound, protocol: Tcp, priority: 200, source: "*", destination: "*", destinationPorts: "443"}
      serviceEndpoints: [{service: Microsoft.Storage, locations: [westeurope]}]
      privateEndpoints:
      - name: vault
        privateIPAddresses: [10.1.0.9]
        privateLinkServiceConnections:
        - name: vault
          privateLinkServiceID: /subscriptions/${AZURE_SUBSCRIPTION_ID}/resourceGroups/hub/providers/Microsoft.KeyVault/vaults/shop
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop}
spec:
  replicas: 3
  version: v1.34.3
  rollout:
    before: {certificatesExpiryDays: 30}
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}
  machineNaming: {template: "{{ .cluster.name }}-{{ .random }}"}
  machineTemplate:
    metadata: {labels: {tier: control}}
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop}
  kubeadmConfigSpec:
    clusterConfiguration:
      certificateValidityPeriodDays: 365
      dns: {imageTag: v1.11.3}
      etcd: {local: {dataDir: /var/lib/etcd}}
      controllerManager: {extraArgs: [{name: cloud-provider, value: external}]}
    initConfiguration: &kubelet
      nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}
    joinConfiguration: *kubelet
    files:
    - {path: /etc/motd, content: Welcome}
    - {path: /etc/kubernetes/azure.json, contentFrom: {secret: {name: shop-azure-json, key: control-plane-azure.json}}}
    users: [{name: ops, passwdFrom: {secret: {name: ops, key: passwd}}}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: shop}
spec:
  template:
    spec:
      vmSize: Standard_DC4as_v5
      sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64}
      identity: SystemAssigned
      systemAssignedIdentityRole:
        scope: /subscriptions/${AZURE_SUBSCRIPTION_ID}
        definitionID: /subscriptions/${AZURE_SUBSCRIPTION_ID}/providers/Microsoft.Authorization/roleDefinitions/${AZURE_CLIENT_ID}
      image:
        computeGallery: {gallery: images, name: confidential, version: 1.34.3, resourceGroup: hub, subscriptionID: "${AZURE_SUBSCRIPTION_ID}"}
      osDisk:
        osType: Linux
        diskSizeGB: 128
        managedDisk:
          storageAccountType: Premium_LRS
          securityProfile: {securityEncryptionType: DiskWithVMGuestState}
      securityProfile:
        securityType: ConfidentialVM
        uefiSettings: {secureBootEnabled: true, vTpmEnabled: true}
      dataDisks:
      - {nameSuffix: etcd, diskSizeGB: 64, lun: 0, managedDisk: {storageAccountType: UltraSSD_LRS}}
      - {nameSuffix: logs, diskSizeGB: 64}
      diagnostics:
        boot: {storageAccountType: UserManaged, userManaged: {storageAccountURI: "https://logs.example/"}}
      networkInterfaces: [{subnetName: control-plane, privateIPConfigs: 2}]
      vmExtensions: [{name: agent, publisher: Example, version: "1.0"}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-workers}
spec:
  clusterName: shop
  replicas: 2
  selector: {matchLabels: {pool: workers}}
  rollout:
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  remediation: {maxInFlight: 1}
  template:
    metadata: {labels: {pool: workers}}
    spec:
      clusterName: shop
      version: v1.34.3
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-workers}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-workers}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata: {name: shop-batch}
spec:
  clusterName: shop
  replicas: 1
  template:
    spec:
      clusterName: shop
      version: v1.34.3
      bootstrap: {dataSecretName: shop-batch}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-workers}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: shop-workers}
spec:
  template:
    spec:
      vmSize: Standard_D4ds_v5
      sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64}
      image:
        marketplace: {publisher: example, offer: nodes, sku: ubuntu, version: latest}
      osDisk:
        osType: Linux
        cachingType: ReadOnly
        diffDiskSettings: {option: Local}
        managedDisk: {storageAccountType: Standard_LRS}
      spotVMOptions: {}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: shop-workers}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}
      diskSetup:
        partitions: [{device: /dev/sdc, layout: true}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: shop-lone}
spec:
  clusterName: shop
  version: v1.34.3
  bootstrap: {dataSecretName: shop-lone}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachine, name: shop-lone}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata:
  name: shop-lone
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  vmSize: Standard_D4s_v5
  sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64}
  osDisk: {osType: Linux, diskSizeGB: 128}
  dataDisks: [{nameSuffix: data, diskSizeGB: 64}]
  spotVMOptions: {maxPrice: "0.5"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: shop-pool}
spec:
  clusterName: shop
  replicas: 2
  template:
    spec:
      clusterName: shop
      version: v1.34.3
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: shop-pool}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: shop-pool}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata: {name: shop-pool}
spec:
  location: westeurope
  identity: SystemAssigned
  orchestrationMode: Flexible
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  template:
    vmSize: Standard_D4s_v5
    sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64}
    terminateNotificationTimeout: 10
    disableVMBootstrapExtension: true
    osDisk: {osType: Linux, diskSizeGB: 128}
    dataDisks: [{nameSuffix: data, diskSizeGB: 64, lun: 0}]
    networkInterfaces: [{subnetName: nodes}]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: shop-pool}
spec:
  format: ignition
  ignition: {containerLinuxConfig: {strict: true}}
  joinConfiguration:
    nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}
  files: [{path: /etc/motd, content: Welcome}]
  users: [{name: ops}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: shop-workers}
spec:
  clusterName: shop
  selector: {matchLabels: {pool: workers}}
  checks:
    nodeStartupTimeoutSeconds: 600
    unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]
    unhealthyMachineConditions: [{type: NodeReady, status: "False", timeoutSeconds: 300}]
  remediation: {triggerIf: {unhealthyLessThanOrEqualTo: 40%}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineHealthCheck
metadata: {name: shop-control-plane}
spec:
  clusterName: shop
  selector: {matchLabels: {tier: control}}
  nodeStartupTimeout: 10m
  maxUnhealthy: 1
  unhealthyConditions: [{type: Ready, status: Unknown, timeout: 5m}]
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: network}
spec:
  clusterSelector: {matchLabels: {cni: calico}}
  resources: [{kind: ConfigMap, name: calico}]
