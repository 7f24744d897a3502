# Failures that no manifest causes, which `explain` answers for all the same.
# Source: the reports named in each entry. Of those that fit, the first is shown; with `needs`, it fits only a text that has that word.
- symptoms: [lookup login.microsoftonline.com, server misbehaving]
  text: >-
    No rule prevents this: DNS is failing in the management cluster, so CAPZ cannot reach Azure, and a cluster
    that is being deleted hangs. Mend the management cluster's DNS. CAPZ builds its credentials before it looks
    at a deletion, so one hangs the same way after identity-secret-invalid, identity-fields-incomplete,
    identity-ref-unresolved, identity-namespace-not-allowed or subscription-id-missing.
  evidence: https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4570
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
- symptoms: [No matching federated identity record found, AADSTS70021, AADSTS700213, AADSTS700211]
  text: >-
    No rule prevents this: the identity in Azure has no federated credential for the management cluster's issuer and this service
    account. It needs one for capz-system:capz-manager and one for capz-system:azureserviceoperator-default.
  evidence: https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/topics/workload-identity.md
- symptoms: [AADSTS7000215, AADSTS7000222, Invalid client secret provided]
  text: >-
    No rule prevents this, since none sees a Secret's values: the client secret is wrong or has expired. Store a new one, its
    value and not its ID, under the key clientSecret of the identity's Secret.
  evidence: https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/topics/identities.md
- symptoms: [AuthorizationFailed, LinkedAuthorizationFailed, does not have authorization to perform action]
  text: >-
    No rule prevents this: the identity that the message names lacks a role on that scope in Azure. If it is the VM's own, it is the
    cloud provider that asks, and its identity needs the role on the cluster's resource group.
  evidence: https://github.com/kubernetes-sigs/cluster-api-provider-azure/blob/v1.26.0/docs/book/src/self-managed/vm-identity.md
- symptoms: [QuotaExceeded, results in exceeding approved, PublicIPCountLimitReached, ZonalAllocationFailed, AllocationFailed]
  text: >-
    No rule prevents this: the subscription's quota, or Azure's capacity for the size in that region or zone, is used up.
    Ask for more quota, or use another size, zone or region.
  evidence: https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/519
