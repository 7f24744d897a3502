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
# Where each distribution keeps the certificates that the chart must mount. Source: CAPZ v1.26.0, templates.
default_certificates: /etc/ssl
certificates: {Azure Linux: /etc/pki/tls/certs, Flatcar: /usr/share/ca-certificates}
# The chart selects nodes whose label node-role.kubernetes.io/control-plane is "". These control planes set it to "true",
# and the hosted ones have no such node.
role_is_true: [RKE2ControlPlane, KThreesControlPlane, K0sControlPlane]
hosted: [KamajiControlPlane, K0smotronControlPlane]
