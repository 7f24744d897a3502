# A size without an "s" takes no premium disk.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: shop-workers
spec:
  template:
    spec:
      vmSize: Standard_D4_v5
      osDisk: {osType: Linux, diskSizeGB: 128, managedDisk: {storageAccountType: Premium_LRS}}
