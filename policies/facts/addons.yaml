# How add-ons are recognised. The patterns are Go regular expressions.
# Source: the chart and image names of each project, and CAPZ v1.26.0, templates/addons.
cni: (?i)calico|tigera[-/]operator|cilium|flannel|\bcanal\b|antrea|^weave$|weave-(net|kube|daemonset)|kube-router|kube-ovn|kindnet|azure-cni|azure-vnet|cni-dropgz|/etc/cni/net\.d\b|conf_template
ccm: (?i)cloud-provider-azure|azure-cloud-controller-manager
cni_label: (?i)calico|cilium|flannel|antrea|(^|[^a-z])(cni|canal)($|[^a-z])
install_command: (?i)(kubectl|KUBECTL\W)[^\n]*\s(apply|create)\b|helm\b[^\n]*\s(install|upgrade)\b|cilium(-cli)?\s[^\n]*install\b|/etc/cni/net\.d/|\b(cp|mv|ln|install|rsync|tar|unzip)\s[^\n;&]*/etc/cni/net\.d\b|conf_template|(?m:^)cni\+?:|\bRKE2_CNI=|\s--cni\b
# Commands that apply whatever they are given.
apply_command: (?i)kubectl\W.*\b(apply|create|replace)\b.*\s(-f|-k|--filename|--kustomize)\b|\bhelm\b.*\s(install|upgrade)\b|\bflux\s.*\b(install|bootstrap)\b|\bkapp\s.*\bdeploy\b|\bhelmfile\b|\bansible-
piped_script: \|\s*(sudo\s+(-\S+\s+)*)?(\w+=\S+\s+)*(/\S*/)?(ba)?sh(\s|$|["'])|(sh|eval|source)\s.*[$<]\(\s*(curl|wget)\b
# A script by its extension, and a program by a folder that is not the distribution's.
script_names:
- ([\w.-]+\.(?:sh|bash|py))(?:$|[\s"';)&|])
- (?m)(?:^|&&|;|ExecStart=)[ \t]*(?:sudo\s+)?(?:(?:ba)?sh\s+)?((?:/opt|/usr/local|/tmp|/root|/home|/var|\.)/[\w./-]+)
data_file: \.(json|crt|pem|key|pub|conf|toml)$
# The kubelet, RKE2, K3s, cloud-init or systemd runs what lies there.
applied_folders: /kubernetes/manifests/|/server/manifests/|^/var/lib/cloud/scripts/|^/etc/systemd/system/[^/]+$
installer_manifest: hostNetwork|/cni\b|kind\W+(Application|ApplicationSet|HelmChart|HelmRelease|Job|Kustomization)\b
# Until there is a CNI, only pods on the host's network run. These images do so and are neither a CNI nor a cloud provider.
host_images: (?i)kube-proxy|cloud-node-manager|csi|livenessprobe|node-exporter|kube-rbac-proxy|node-problem-detector|k8s-dns-node-cache|metrics-server|metallb|kube-vip|kured|fluent|/nmi\b|/pause\b
cni_folders: /cni(/|$)
# A manifest with one of these may go on to install anything.
installer_kinds: {Application: true, ApplicationSet: true, HelmChart: true, HelmRelease: true, Job: true, Kustomization: true}
installer_images: (?i)fluxcd/|argocd|fleet-agent|sveltos|kapp-controller|kubectl|/helm\b
# Charts that hold neither a CNI nor a cloud provider. Any other chart may wrap one.
charts:
  aad-pod-identity: true
  azuredisk-csi-driver: true
  azurefile-csi-driver: true
  blob-csi-driver: true
  cert-manager: true
  cluster-autoscaler: true
  coredns: true
  csi-driver-nfs: true
  csi-driver-smb: true
  csi-secrets-store-provider-azure: true
  external-dns: true
  external-secrets: true
  fluent-bit: true
  gatekeeper: true
  gpu-operator: true
  grafana: true
  ingress-nginx: true
  keda: true
  kube-prometheus-stack: true
  kube-state-metrics: true
  kuberay-operator: true
  kured: true
  kyverno: true
  loki: true
  longhorn: true
  metallb: true
  metrics-server: true
  nginx-ingress: true
  node-feature-discovery: true
  node-problem-detector: true
  nvidia-device-plugin: true
  podinfo: true
  prometheus: true
  sealed-secrets: true
  secrets-store-csi-driver: true
  traefik: true
  velero: true
  workload-identity-webhook: true
