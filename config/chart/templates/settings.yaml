{{- with .Values.policies }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "capz-guard.metadata" (list $ "capz-guard-policies" (dict "capz-guard.dev/policy" "true")) | nindent 2 }}
data:
  {{- range $name, $text := . }}
  {{ regexMatch `^data\.(json|ya?ml)$` $name | ternary $name (trimSuffix ".rego" $name | printf "%s.rego") | quote }}: {{ toJson $text }}
  {{- end }}
---
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "capz-guard.metadata" (list . "capz-guard-settings" dict) | nindent 2 }}
data:
  settings.yaml: |
    {{- merge (dict "apiVersion" "capz-guard.dev/v1" "kind" "Settings") (.Values.settings | default dict) | toYaml | nindent 4 }}
