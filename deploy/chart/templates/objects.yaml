{{- /* Each part's manifests are in `files`, as its kustomization builds them. Only the values are laid over them here. */}}
{{- $namespace := .Values.namespace | default .Release.Namespace }}
{{- range $part := list "crds" "controller" "admission" "console" "monitoring" }}
  {{- $own := index $.Values $part }}
  {{- if $own.enabled }}
    {{- $manifests := $.Files.Get (printf "files/%s.yaml" $part) | replace "\r\n" "\n" }}
    {{- if ne $part "crds" }}
      {{- $manifests = $manifests | replace "namespace: fitout-system" (printf "namespace: %q" $namespace) }}
      {{- $manifests = $manifests | replace "\"fitout-system\"" (quote $namespace) }}
    {{- end }}
    {{- range $manifests | splitList "\n---\n" }}
      {{- $object := fromYaml . }}
      {{- if eq $object.kind "CustomResourceDefinition" }}
        {{- /* Deleting a CRD would delete every resource of its kind. */}}
        {{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
        {{- $_ := set $object.metadata "annotations" $keep }}
      {{- else if eq $object.kind "Deployment" }}
        {{- include "fitout.deployment" (dict "spec" $object.spec "own" $own "all" $.Values "version" $.Chart.AppVersion) }}
      {{- else if $own.labels }}
        {{- $_ := set $object.metadata "labels" (merge (dict) $own.labels ($object.metadata.labels | default dict)) }}
      {{- end }}
      {{- if or (ne $object.kind "NetworkPolicy") $.Values.networkPolicies.enabled }}
---
{{ toYaml $object }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
