# Calico and kube-proxy both run on the Windows workers.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: calico
spec:
  clusterSelector:
    matchLabels: {cni: calico}
  repoURL: https://docs.tigera.io/calico/charts
  chartName: tigera-operator
  valuesTemplate: |
    installation:
      calicoNetwork:
        windowsDataplane: HNS
        ipPools:
        - {cidr: 192.168.0.0/16, encapsulation: VXLAN}
      serviceCIDRs: [10.96.0.0/12]
    kubernetesServiceEndpoint:
      host: "{{ .Cluster.spec.controlPlaneEndpoint.host }}"
      port: "{{ .Cluster.spec.controlPlaneEndpoint.port }}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-proxy-windows
data:
  kube-proxy.yaml: |
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: kube-proxy-windows, namespace: kube-system}
    spec: # shortened: CAPZ has the whole of it in templates/addons/windows
      template:
        spec:
          nodeSelector: {kubernetes.io/os: windows}
          containers:
          - {name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.3-calico-hostprocess"}
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: kube-proxy-windows
spec:
  clusterSelector:
    matchLabels: {cni: calico}
  resources:
  - {kind: ConfigMap, name: kube-proxy-windows}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  labels: {cni: calico}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}
---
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
      osDisk: {osType: Windows, diskSizeGB: 128}
