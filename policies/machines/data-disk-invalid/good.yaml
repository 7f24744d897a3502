# The large disk has no caching.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: shop-workers
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
      dataDisks:
      - {nameSuffix: data, diskSizeGB: 8192, lun: 0, cachingType: None}
