# The version is in the form that AKS takes.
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
      kubernetesVersion: 1.34.3
