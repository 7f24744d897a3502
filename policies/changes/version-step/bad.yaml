# After it: 1.33 is skipped.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlane
metadata:
  name: shop
spec:
  version: v1.34.3
