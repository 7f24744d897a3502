rules:
  approved-repositories:
    params:
      repositories:
      - oci://charts.example.com/mirror
      - https://docs.tigera.io/calico/charts
      - https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
