# The second range lies inside the first.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: westeurope
  subscriptionID: bbbbbbbb-cccc-4ddd-8eee-ffffffffffff
  identityRef: {kind: AzureClusterIdentity, name: platform}
  networkSpec:
    vnet:
      cidrBlocks: [172.20.0.0/16]
    subnets:
    - {name: control-plane, role: control-plane, cidrBlocks: [172.20.0.0/25]}
    - {name: nodes, role: node, cidrBlocks: [172.20.0.128/25]}
    apiServerLB:
      type: Internal
      frontendIPs: [{name: api, privateIP: 172.20.0.100}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: blog
spec:
  location: westeurope
  subscriptionID: bbbbbbbb-cccc-4ddd-8eee-ffffffffffff
  identityRef: {kind: AzureClusterIdentity, name: platform}
  networkSpec:
    vnet:
      cidrBlocks: [172.20.128.0/20]
    subnets:
    - {name: control-plane, role: control-plane, cidrBlocks: [172.20.128.0/25]}
    - {name: nodes, role: node, cidrBlocks: [172.20.128.128/25]}
    apiServerLB:
      type: Internal
      frontendIPs: [{name: api, privateIP: 172.20.128.100}]
