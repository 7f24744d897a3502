{{- if .Values.monitoring }}
{{- include "capz-guard.objects" (list . "service-monitor.yaml") }}
{{- include "capz-guard.objects" (list . "prometheus-rule.yaml") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "capz-guard.metadata" (list . "capz-guard-dashboard" (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  {{- (.Files.Glob "files/capz-guard.json").AsConfig | nindent 2 }}
{{- end }}
