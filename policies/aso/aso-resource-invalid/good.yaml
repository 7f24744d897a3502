# The fields are those of ASO's schema.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePool
metadata:
  name: shop-batch
spec:
  resources:
  - apiVersion: containerservice.azure.com/v1api20250801
    kind: ManagedClustersAgentPool
    metadata: {name: shop-batch}
    spec:
      azureName: batch
      owner: {name: shop}
      mode: User
      vmSize: Standard_D4s_v5
      enableAutoScaling: false
