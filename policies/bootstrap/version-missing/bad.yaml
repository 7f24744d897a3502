# Workers do not take the control plane's version.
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
