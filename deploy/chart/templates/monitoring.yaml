{{- $name := include "reckon.name" . }}
apiVersion: v1
kind: Service
metadata: {{- include "reckon.metadata" (list . $name) | nindent 2 }}
spec:
  clusterIP: None
  # An unready replica's metrics say what is wrong with it.
  publishNotReadyAddresses: true
  selector: {{- include "reckon.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- $metadata := merge (include "reckon.metadata" (list . $name) | fromYaml) (dict "labels" .Values.monitoring.labels) }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "reckon.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- .Files.Get "alerts.yaml" | trim | nindent 2 }}
{{- end }}
