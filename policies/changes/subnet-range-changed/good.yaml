# Before the change.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: westeurope
  subscriptionID: 9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146
  identityRef: {kind: AzureClusterIdentity, name: azure}
  networkSpec:
    subnets:
    - {name: control-plane, role: control-plane, cidrBlocks: [10.0.0.0/24]}
    - {name: nodes, role: node, cidrBlocks: [10.1.0.0/24]}
