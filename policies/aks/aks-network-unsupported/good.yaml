# Calico enforces the policies on kubenet.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlane
metadata:
  name: shop
spec:
  version: v1.34.3
  resources:
  - apiVersion: containerservice.azure.com/v1api20250801
    kind: ManagedCluster
    metadata: {name: shop}
    spec:
      owner: {name: shop}
      location: westeurope
      dnsPrefix: shop
      identity: {type: SystemAssigned}
      networkProfile: {networkPlugin: kubenet, networkPolicy: calico}
