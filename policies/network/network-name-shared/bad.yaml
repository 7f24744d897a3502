# Both clusters call their NAT gateway "egress".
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
    - {name: shop-control-plane, role: control-plane}
    - name: shop-nodes
      role: node
      natGateway: {name: egress}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: blog
spec:
  location: westeurope
  subscriptionID: 9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146
  identityRef: {kind: AzureClusterIdentity, name: azure}
  networkSpec:
    subnets:
    - {name: blog-control-plane, role: control-plane}
    - name: blog-nodes
      role: node
      natGateway: {name: egress}
