version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
    rules:
    - linters: [staticcheck] # users' manifests are still written in it
      text: 'SA1019: "sigs.k8s.io/cluster-api/api/.*/v1beta1"'
    - linters: [staticcheck] # and their kustomizations still have these fields
      path: internal/render/
      text: 'SA1019: .*\.(Bases|CommonLabels|PatchesStrategicMerge|PatchesJson6902|Vars) is deprecated'
    - linters: [staticcheck] # envtest has no other way to forget a run's arguments
      path: test/cluster/
      text: 'SA1019: server.Args'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
