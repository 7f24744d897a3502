# AKS takes no "v" before a version.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlane
metadata:
  name: shop
spec:
  resources:
  - apiVersion: containerservice.azure.com/v1api20250801
    kind: ManagedCluster
    metadata: {name: shop}
    spec:
      owner: {name: shop}
      location: westeurope
      dnsPrefix: shop
      identity: {type: SystemAssigned}
      kubernetesVersion: v1.34.3
