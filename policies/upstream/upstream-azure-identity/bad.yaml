# resourceID is for the type UserAssignedMSI.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: platform
spec:
  type: WorkloadIdentity
  clientID: 11111111-2222-4333-8444-555555555555
  tenantID: 66666666-7777-4888-9999-aaaaaaaaaaaa
  resourceID: platform
