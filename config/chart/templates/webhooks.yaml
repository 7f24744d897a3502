{{- $settings := .Values.settings | default dict }}

{{- /* A namespace that enforces must not be let through while capz-guard is down. */}}
{{- $onlyWarns := eq ($settings.mode | default "") "warn" }}
{{- range $settings.namespaces }}
{{- $onlyWarns = and $onlyWarns (ne (.mode | default "") "enforce") }}
{{- end }}

{{- /* As in the settings, every character but * stands for itself. */}}
{{- $trusted := list }}
{{- range $settings.trustedUsers }}
{{- $trusted = append $trusted (toString . | regexQuoteMeta | replace `\*` ".*") }}
{{- end }}

{{- range list "mutating.yaml" "validating.yaml" }}
{{- $object := include "capz-guard.file" (list $ .) | fromYaml }}
{{- if $.Values.certManager }}
{{- $_ := set $object.metadata "annotations" (dict "cert-manager.io/inject-ca-from" (printf "%s/capz-guard-serving" $.Release.Namespace)) }}
{{- end }}

{{- /* The first one fills or judges. Filled values are restored for every user and namespace, and in every mode. */}}
{{- $first := first $object.webhooks }}
{{- range $object.webhooks }}
{{- $refuses := has .name (list $first.name "protect.capz-guard.dev") }}
{{- if and $refuses $onlyWarns }}
{{- $_ := set . "failurePolicy" "Ignore" }}
{{- end }}
{{- if and $refuses $trusted }}
{{- $expression := join "|" $trusted | printf "^(%s)$" | toJson | printf "!request.userInfo.username.matches(%s)" }}
{{- $_ := set . "matchConditions" (append .matchConditions (dict "name" "not-trusted" "expression" $expression)) }}
{{- end }}
{{- if and $.Values.namespaceSelector (or $refuses (eq .name "delete.capz-guard.dev")) }}
{{- $_ := set . "namespaceSelector" $.Values.namespaceSelector }}
{{- end }}
{{- end }}
{{- include "capz-guard.object" (list $ $object) }}
{{- end }}
{{- include "capz-guard.objects" (list . (ternary "certificates.yaml" "certs.yaml" .Values.certManager)) }}
