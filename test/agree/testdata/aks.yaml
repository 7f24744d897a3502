# An AKS cluster that sets many optional fields, so that an edit of one field reaches them.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  clusterNetwork:
    services: {cidrBlocks: [172.20.0.0/16]}
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: shop}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedCluster, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedCluster
metadata: {name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata:
  name: shop
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  version: v1.34.3
  location: westeurope
  resourceGroupName: shop
  subscriptionID: ${AZURE_SUBSCRIPTION_ID}
  identityRef: {kind: AzureClusterIdentity, name: platform}
  sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64}
  dnsServiceIP: 172.20.0.10
  networkPlugin: azure
  networkPluginMode: overlay
  networkDataplane: cilium
  networkPolicy: cilium
  identity:
    type: UserAssigned
    userAssignedIdentityResourceID: /subscriptions/${AZURE_SUBSCRIPTION_ID}/resourceGroups/hub/providers/Microsoft.ManagedIdentity/userAssignedIdentities/shop
  aadProfile: {managed: true, adminGroupObjectIDs: ["${AZURE_CLIENT_ID}"]}
  disableLocalAccounts: true
  oidcIssuerProfile: {enabled: true}
  autoUpgradeProfile: {upgradeChannel: patch}
  autoscalerProfile: {scanInterval: 20s}
  addonProfiles: [{name: azurepolicy, enabled: true}]
  loadBalancerProfile: {managedOutboundIPs: 2}
  httpProxyConfig: {httpProxy: "http://proxy.example:3128/"}
  fleetsMember: {name: shop, managerName: fleet, managerResourceGroup: hub}
  apiServerAccessProfile:
    enablePrivateCluster: true
    authorizedIPRanges: [192.0.2.0/24]
    privateDNSZone: /subscriptions/${AZURE_SUBSCRIPTION_ID}/resourceGroups/hub/providers/Microsoft.Network/privateDnsZones/privatelink.westeurope.azmk8s.io
  securityProfile:
    workloadIdentity: {enabled: true}
    imageCleaner: {enabled: true}
    azureKeyVaultKms: {enabled: true, keyID: "https://vault.example/keys/shop/1"}
  extensions:
  - name: flux
    extensionType: microsoft.flux
    autoUpgradeMinorVersion: false
    version: 1.0.0
    plan: {product: flux, publisher: example}
  virtualNetwork:
    name: shop
    cidrBlock: 10.0.0.0/8
    subnet:
      name: nodes
      cidrBlock: 10.1.0.0/16
      privateEndpoints:
      - name: vault
        privateIPAddresses: [10.1.0.9]
        privateLinkServiceConnections:
        - privateLinkServiceID: /subscriptions/${AZURE_SUBSCRIPTION_ID}/resourceGroups/hub/providers/Microsoft.KeyVault/vaults/shop
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: system}
spec:
  clusterName: shop
  replicas: 2
  template:
    spec:
      clusterName: shop
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: system}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: system
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  mode: System
  sku: Standard_D4s_v5
  maxPods: 50
  subnetName: nodes
  enableFIPS: false
  enableEncryptionAtHost: true
  availabilityZones: ["1", "2"]
  nodeLabels: {tier: system}
  taints: [{key: CriticalAddonsOnly, value: "true", effect: NoSchedule}]
  enableNodePublicIP: true
  nodePublicIPPrefixID: /subscriptions/${AZURE_SUBSCRIPTION_ID}/resourceGroups/hub/providers/Microsoft.Network/publicIPPrefixes/nodes
  kubeletConfig: {failSwapOn: false, cpuCfsQuotaPeriod: 100ms, imageGcHighThreshold: 80, imageGcLowThreshold: 60, allowedUnsafeSysctls: [net.*]}
  linuxOSConfig:
    swapFileSizeMB: 1024
    sysctls: {netIpv4IPLocalPortRange: 32768 60999}
