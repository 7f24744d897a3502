apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: shop-system
spec:
  name: system
  mode: System
  sku: Standard_D4s_v5
