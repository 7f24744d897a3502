capz-guard:
  enabled: true
  commonLabels: {team: platform, app.kubernetes.io/name: not-this}
  commonAnnotations: {owner: "a: b"}
  podLabels: {tier: admission}
  podAnnotations: {scrape: "true"}
  priorityClassName: system-cluster-critical
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: zone
          labelSelector: {matchLabels: {tier: admission}}
  extraEnv: [{name: HTTPS_PROXY, value: "http://proxy.example"}]
  extraVolumes: [{name: roots, configMap: {name: roots}}]
  extraVolumeMounts: [{name: roots, mountPath: /roots}]
  namespaceSelector: {matchLabels: {guarded: "yes"}}
  policies:
    no-identities: |
      # METADATA
      # title: A test
      # custom: {kinds: [AzureClusterIdentity]}
      package rules.custom["no-identities"]

      findings contains {"message": data.words.text}
    words.rego: |
      package words

      text := "said by a helper"
