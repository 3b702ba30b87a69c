{{- /* Changes `spec`, a Deployment's, in place. `own` are the values of its part. */}}
{{- define "fitout.deployment" }}
  {{- $template := .spec.template }}
  {{- $container := first $template.spec.containers }}
  {{- $image := .own.image | default .all.image }}
  {{- $version := ternary (printf "@%s" $image.digest) (printf ":%s" ($image.tag | default .version)) (not (empty $image.digest)) }}
  {{- $_ := set .spec "replicas" (int .own.replicas) }}
  {{- $_ := set $container "image" (print $image.repository $version) }}
  {{- $_ := set $container "imagePullPolicy" .all.imagePullPolicy }}
  {{- $_ := set $container "resources" (.own.resources | default dict) }}
  {{- with .own.extraArgs }}
    {{- $_ := set $container "args" (concat $container.args .) }}
  {{- end }}
  {{- with .own.extraEnv }}
    {{- $_ := set $container "env" (concat $container.env .) }}
  {{- end }}
  {{- range $key, $value := pick .all "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
    {{- if $value }}
      {{- $_ := set $template.spec $key $value }}
    {{- end }}
  {{- end }}
  {{- $_ := merge $template.metadata.labels (.all.podLabels | default dict) }}
  {{- with .all.podAnnotations }}
    {{- $_ := set $template.metadata "annotations" . }}
  {{- end }}
{{- end }}
