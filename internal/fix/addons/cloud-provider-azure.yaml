[[ template "proxy" . ]]
  repoURL: https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
  # No version: the chart picks its images by Kubernetes version, and only a recent one knows yours.
  chartName: cloud-provider-azure
  releaseName: cloud-provider-azure
  namespace: kube-system
  valuesTemplate: |
    infra:
      clusterName: "{{ .Cluster.metadata.name }}"
    cloudControllerManager:
      clusterCIDR: "{{ join "," .Cluster.spec.clusterNetwork.pods.cidrBlocks }}"
[[- if .Flatcar ]]
      caCertDir: /usr/share/ca-certificates
[[- else if .AzureLinux ]]
      caCertDir: /etc/pki/tls/certs
[[- end ]]
[[- if .RoleIsTrue ]]
      nodeSelector:
        node-role.kubernetes.io/control-plane: "true"
[[- end ]]
