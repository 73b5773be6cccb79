{{- if eq (include "reckon.keyMaker" .) "helm" }}
{{- $name := include "reckon.keySecret" . }}
{{- $found := lookup "v1" "Secret" .Release.Namespace $name }}
{{- /* One that the Job made is used as it is: Helm would refuse to adopt it. */}}
{{- if or (not $found) (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "reckon.metadata" (list . $name) | nindent 2 }}
  annotations:
    # The volumes outlive the release, and cannot be read without it.
    helm.sh/resource-policy: keep
data:
  key: {{ $found | dig "data" "key" (randBytes 32 | b64enc) | quote }}
{{- end }}
{{- end }}
