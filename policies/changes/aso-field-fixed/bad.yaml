# After it: the pool has another name in Azure.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePool
metadata:
  name: shop-pool0
spec:
  resources:
  - apiVersion: containerservice.azure.com/v1api20240901
    kind: ManagedClustersAgentPool
    metadata:
      name: shop-pool0
    spec:
      azureName: system
      owner: {name: shop}
      mode: System
      vmSize: Standard_D4s_v5
