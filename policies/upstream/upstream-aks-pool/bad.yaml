# The pool would be named shop-system, and AKS takes no hyphen.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: shop-system
spec:
  mode: System
  sku: Standard_D4s_v5
