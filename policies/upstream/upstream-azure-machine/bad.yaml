# CAPZ wants the key in base64.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: shop-workers
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk: {osType: Linux}
      sshPublicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
