# The bootstrap opens the firewall, and leaves filtering to the subnet's security group.
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: shop
spec:
  version: v1.34.3
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-control-plane}
  kubeadmConfigSpec:
    preKubeadmCommands:
    - swapoff -a
    - iptables -P INPUT ACCEPT
    - iptables-save > /etc/systemd/scripts/ip4save
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: shop-control-plane
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
      image:
        marketplace: {publisher: MicrosoftCBLMariner, offer: azure-linux-3, sku: azure-linux-3, version: latest}
