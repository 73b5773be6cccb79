{{- if not .Values.keySecret }}
{{- $name := include "reckon.keySecret" . }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "reckon.metadata" (list . $name) | nindent 2 }}
  annotations:
    # The volumes outlive the release, and cannot be read without it.
    helm.sh/resource-policy: keep
data:
  key: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "key" (randBytes 32 | b64enc) | quote }}
{{- end }}
