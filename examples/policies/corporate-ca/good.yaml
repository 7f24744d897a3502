# It has the command.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: shop-workers
spec:
  template:
    spec:
      preKubeadmCommands:
      - swapoff -a
      - /opt/corp/install-ca.sh
