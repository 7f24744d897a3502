# The machine template was renamed, and the bootstrap still asks for the Secret of the old one.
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
      version: v1.34.3
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-workers}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-workers}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: shop-workers
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: shop-workers
spec:
  template:
    spec:
      files:
      - path: /etc/kubernetes/azure.json
        contentFrom:
          secret: {name: shop-workers-v1-azure-json, key: worker-node-azure.json}
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
          - {name: cloud-provider, value: external}
