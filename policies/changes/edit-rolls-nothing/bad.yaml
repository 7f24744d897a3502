# After it: the template has another command, and the same name.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: shop-workers
spec:
  clusterName: shop
  selector:
    matchLabels: {pool: shop-workers}
  template:
    metadata:
      labels: {pool: shop-workers}
    spec:
      clusterName: shop
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-workers}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-workers}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: shop-workers
spec:
  template:
    spec:
      preKubeadmCommands: [swapoff -a, modprobe overlay]
