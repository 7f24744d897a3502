# Before the change.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlane
metadata:
  name: shop
spec:
  version: v1.32.6
