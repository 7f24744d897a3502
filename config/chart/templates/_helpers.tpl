{{/* One of the manifests that hack/manifests copies from the kustomize tree, in the release's namespace. */}}
{{- define "capz-guard.file" -}}
{{- $root := index . 0 -}}
{{- $root.Files.Get (printf "files/%s" (index . 1)) | replace "capz-guard-system" $root.Release.Namespace -}}
{{- end -}}

{{/* An object, with the labels and annotations that all get. Its own win. */}}
{{- define "capz-guard.object" -}}
{{- $values := (index . 0).Values -}}
{{- $object := index . 1 -}}
{{- with $values.commonLabels }}{{ $_ := merge $object.metadata (dict "labels" (deepCopy .)) }}{{ end -}}
{{- with $values.commonAnnotations }}{{ $_ := merge $object.metadata (dict "annotations" (deepCopy .)) }}{{ end }}
---
{{ toYaml $object }}
{{- end -}}

{{/* The objects of one of those manifests. */}}
{{- define "capz-guard.objects" -}}
{{- $root := index . 0 -}}
{{- range include "capz-guard.file" . | splitList "\n---\n" }}
{{- include "capz-guard.object" (list $root (fromYaml .)) }}
{{- end }}
{{- end -}}

{{/* The metadata of an object that a template writes out, from its name and its own labels. */}}
{{- define "capz-guard.metadata" -}}
{{- $root := index . 0 -}}
name: {{ index . 1 }}
namespace: {{ $root.Release.Namespace }}
labels: {{ merge (dict "app.kubernetes.io/name" "capz-guard") (index . 2) ($root.Values.commonLabels | default dict) | toJson }}
{{- with $root.Values.commonAnnotations }}
annotations: {{ toJson . }}
{{- end }}
{{- end -}}
