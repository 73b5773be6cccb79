{{- $shards := include "reckon.shards" . | fromJsonArray }}
{{- if (first $shards).webhooks }}
# The names are fixed: reckon issues its certificate for this Service, and writes its CA into these configurations.
apiVersion: v1
kind: Service
metadata: {{- include "reckon.metadata" (list . "cnpg-webhook-service") | nindent 2 }}
spec:
  selector:
    {{- include "reckon.selector" . | nindent 4 }}
    app.kubernetes.io/component: {{ quote (first $shards).name }}
  ports:
    - {name: webhooks, port: 9443, targetPort: webhooks}
{{- $kinds := dict "mutate" (list "cluster" "backup" "scheduledbackup") "validate" (list "cluster" "backup" "scheduledbackup" "pooler" "switchover") }}
{{- range $verb, $adjective := dict "mutate" "mutating" "validate" "validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ title $adjective }}WebhookConfiguration
metadata:
  name: cnpg-{{ $adjective }}-webhook-configuration-{{ $.Release.Namespace }}
  labels: {{- include "reckon.labels" $ | nindent 4 }}
webhooks:
  {{- /* One entry for each shard, so that objects which no shard reconciles are left to their own operator. */}}
  {{- range $shard := $shards }}
  {{- range get $kinds $verb }}
  {{- $switchover := eq . "switchover" }}
  - name: {{ . }}.{{ $shard.name }}.cnpg.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ ternary "Ignore" "Fail" $switchover }}
    clientConfig:
      service:
        name: cnpg-webhook-service
        namespace: {{ quote $.Release.Namespace }}
        port: 9443
        path: /{{ $verb }}-postgresql-cnpg-io-v1-{{ ternary "cluster" . $switchover }}
    {{- if $switchover }}
    rules:
      - {apiGroups: [postgresql.cnpg.io], apiVersions: [v1], resources: [clusters/status], operations: [UPDATE]}
    # No other write of the status may wait for a webhook, least of all those of a failover.
    matchConditions:
      - name: is-a-switchover
        expression: >-
          [object, oldObject].all(o, has(o.status) && has(o.status.currentPrimary) && has(o.status.targetPrimary)) &&
          [object, oldObject].all(o, o.status.targetPrimary != 'pending') &&
          !(object.status.targetPrimary in [oldObject.status.targetPrimary, object.status.currentPrimary])
    {{- else }}
    rules:
      - {apiGroups: [postgresql.cnpg.io], apiVersions: [v1], resources: [{{ . }}s], operations: [CREATE, UPDATE]}
    {{- end }}
    {{- with $shard.namespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    {{- with $shard.watchFilter }}
    objectSelector:
      matchLabels: {cluster.x-k8s.io/watch-filter: {{ quote . }}}
    {{- end }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
