{{- range include "capz-guard.file" (list . "account.yaml") | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- if and $.Values.azureClientID (eq $object.kind "ServiceAccount") }}
{{- $_ := set $object.metadata "annotations" (dict "azure.workload.identity/client-id" $.Values.azureClientID) }}
{{- end }}
{{- include "capz-guard.object" (list $ $object) }}
{{- end }}
{{- include "capz-guard.objects" (list . "cluster-role.yaml") }}
{{- if .Values.readSecrets }}
{{- include "capz-guard.objects" (list . "secrets-role.yaml") }}
{{- end }}
