# Failures that are no rule's and no cause's, which `explain` answers for all the same.
# Source: the reports named in each entry. Of those that fit, the first is shown; with `needs`, it fits only a text that has that word.
- symptoms: [capz-guard is busy, capz-guard is starting]
  text: >-
    This is no verdict on the object: capz-guard had more reviews waiting than it takes, or the replica was still loading.
    Nothing was stored, so apply again. If it lasts, give capz-guard more CPU or replicas.
  evidence: docs/operations.md#troubleshooting
- symptoms: [failed calling webhook]
  needs: capz-guard.dev
  text: >-
    This is no verdict on the object: the API server could not reach capz-guard, and refuses what it would have judged.
    With "no endpoints available" or "connection refused", no replica is ready: see `kubectl -n capz-guard-system get pods`.
    With a timeout, allow port 9443 from the control plane. With "x509", the caBundle is not set, or a sync tool keeps
    replacing it. The page below also has the off switch.
  evidence: docs/operations.md#troubleshooting
- symptoms: [failed calling webhook]
  text: >-
    This is no verdict on the object: the API server could not reach the webhook that the message names. One that ends in
    capz-guard.dev is capz-guard's, in the namespace capz-guard-system, and one that ends in cluster.x-k8s.io or azure.com
    is a provider's. Look at its pods, its certificate, and whether the control plane may reach its port.
  evidence: docs/operations.md#troubleshooting
- symptoms: [CAPZ.Linux.Bootstrapping, CAPZ.Windows.Bootstrapping, VMExtensionProvisioningError, extension state failed]
  text: >-
    CAPZ's extension only reports that the node did not finish its bootstrap. The cause is in the VM's boot diagnostics, or in
    /var/log/cloud-init-output.log: give that text to `capz-guard explain`. The usual ones are removed-k8s-flag,
    feature-gate-invalid, node-label-invalid, cluster-network-invalid, image-k8s-version and private-no-egress.
  evidence: https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/3903
