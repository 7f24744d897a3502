# Secure boot is on without the type that it needs.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: shop-workers
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
      securityProfile:
        uefiSettings: {secureBootEnabled: true}
