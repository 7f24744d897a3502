# The cloud-provider-azure Helm chart.
# Source: kubernetes-sigs/cloud-provider-azure, helm/cloud-provider-azure and the packages in helm/repo, up to the newest below.
chart: cloud-provider-azure
newest: 1.36.0
default_cidr: 10.244.0.0/16
default_cluster_name: kubernetes
# A chart has images for Kubernetes up to its own minor version, but for these.
last_minor: {1.26.0: 25, 1.31.0: 30}
# The first chart whose Windows node manager is a HostProcess pod that leaves its kubeconfig alone.
windows_fixed: 1.27.7
