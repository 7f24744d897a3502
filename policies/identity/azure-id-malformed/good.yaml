# The clientID is the identity's GUID.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: azure
spec:
  type: WorkloadIdentity
  allowedNamespaces: {}
  tenantID: 66666666-7777-4888-9999-aaaaaaaaaaaa
  clientID: 11111111-2222-4333-8444-555555555555
