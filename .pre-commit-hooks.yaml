- id: capz-guard
  name: capz-guard
  description: Find mistakes in Cluster API Azure manifests.
  language: golang
  entry: capz-guard check
  # A cluster's objects are judged together, so the hook reads whole folders, not just the changed files.
  args: [.]
  pass_filenames: false
  files: (\.(ya?ml|json|rego|tpl|env|tgz)|Kustomization)$
