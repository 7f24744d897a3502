# Flags that Kubernetes has dropped since 1.23, with the first minor version that refuses each.
# Source: the options of each command in k8s.io/kubernetes v1.23.1 to v1.36.1, and in k8s.io/apiserver, controller-manager,
# cloud-provider and component-base at the same versions.
# klog's, which every component lost.
klog: &klog {
  add-dir-header: 26, alsologtostderr: 26, log-backtrace-at: 26, log-dir: 26, log-file: 26, log-file-max-size: 26,
  logtostderr: 26, one-output: 26, skip-headers: 26, skip-log-headers: 26, stderrthreshold: 26,
}
removed:
  kubelet: {
    <<: *klog,
    azure-container-registry-config: 30, cloud-config: 34, cni-bin-dir: 24, cni-cache-dir: 24, cni-conf-dir: 24,
    container-runtime: 27, docker-endpoint: 24, docker-root: 24, dynamic-config-dir: 24,
    experimental-check-node-capabilities-before-mount: 24, experimental-dockershim-root-directory: 24,
    experimental-kernel-memcg-notification: 25, image-pull-progress-deadline: 24, iptables-drop-bit: 31,
    iptables-masquerade-bit: 31, keep-terminated-pod-volumes: 31, master-service-namespace: 27, network-plugin: 24,
    network-plugin-mtu: 24, non-masquerade-cidr: 24, pod-infra-container-image: 35, register-schedulable: 34,
  }
  kube-apiserver: {
    <<: *klog,
    address: 24, cloud-config: 33, cloud-provider: 33, cloud-provider-gce-lb-src-cidrs: 31, deserialization-cache-size: 24,
    enable-swagger-ui: 24, experimental-encryption-provider-config: 24, identity-lease-duration-seconds: 26,
    identity-lease-renew-interval-seconds: 26, insecure-bind-address: 24, insecure-port: 24, master-service-namespace: 27,
    port: 24, service-account-api-audiences: 25, target-ram-mb: 24,
  }
  kube-controller-manager: {
    <<: *klog,
    address: 24, deleting-pods-burst: 25, deleting-pods-qps: 25, deployment-controller-sync-period: 24, enable-taint-manager: 27,
    experimental-cluster-signing-duration: 25, horizontal-pod-autoscaler-downscale-delay: 31,
    horizontal-pod-autoscaler-upscale-delay: 31, horizontal-pod-autoscaler-use-rest-clients: 24, pod-eviction-timeout: 27,
    port: 24, register-retry-count: 25, volume-host-allow-local-loopback: 31, volume-host-cidr-denylist: 31,
  }
  kube-scheduler: {
    <<: *klog,
    address: 24, lock-object-name: 28, lock-object-namespace: 28,
  }
# The first minor version without the built-in Azure cloud provider.
external_only: 30
# The labels under kubernetes.io and k8s.io that a kubelet may give its Node, and the domains in which it may use any.
# Source: k8s.io/kubelet v0.34, pkg/apis/well_known_labels.go.
node_labels: [kubernetes.io/hostname, kubernetes.io/os, kubernetes.io/arch, beta.kubernetes.io/os, beta.kubernetes.io/arch,
  beta.kubernetes.io/instance-type, topology.kubernetes.io/zone, topology.kubernetes.io/region,
  failure-domain.beta.kubernetes.io/zone, failure-domain.beta.kubernetes.io/region]
node_label_domains: ^([^/]*\.)?(kubelet|node)\.kubernetes\.io/
