# AzureCloud is the Azure CLI's name for the public cloud.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: shop
spec:
  location: westeurope
  subscriptionID: 9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146
  identityRef: {kind: AzureClusterIdentity, name: azure}
  azureEnvironment: AzureCloud
