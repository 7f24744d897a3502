# For the `condition` of a chart that depends on this one. This chart does not read it.
enabled: true

# No image is published: docs/install.md shows how to push one to your own registry.
image: capz-guard:dev
imagePullSecrets: []
replicas: 2

# The settings file, without apiVersion and kind. `mode: warn` suits a first roll-out.
settings:
  mode: enforce

# Custom rules: the text of each Rego file, and of data.yaml, by name. `--set-file policies.NAME=rule.rego` adds one.
policies: {}
# A label selector for the namespaces whose requests are judged. Empty means all.
namespaceSelector: {}

# More flags for `capz-guard serve`, and more for its container and pod.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# For every object of the chart. The pods get the labels too.
commonLabels: {}
commonAnnotations: {}
podLabels: {}
podAnnotations: {}

# No limits: memory grows with the fleet, and a limit would stop both replicas at the same size.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
priorityClassName: ""
affinity: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - key: node-role.kubernetes.io/control-plane
    effect: NoSchedule

# Have cert-manager issue the certificate and set the caBundle.
certManager: false
# Read Secrets in every namespace, to check that those an object names exist and have the right keys.
readSecrets: false
# Look up images and VM sizes in Azure, as the workload identity with this client ID.
azureClientID: ""
# Scraping and alerts for the Prometheus operator, and a dashboard for Grafana's sidecar.
monitoring: false
