{{- range $shard := include "reckon.shards" . | fromJsonArray }}
{{- $selector := set (include "reckon.selector" $ | fromYaml) "app.kubernetes.io/component" $shard.name }}
{{- /* Without a Lease, a second replica would only repeat the first. */}}
{{- $replicas := empty $shard.leases | ternary (min 1 $.Values.replicas) $.Values.replicas | int }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "reckon.metadata" (list $ $shard.name) | nindent 2 }}
spec:
  replicas: {{ $replicas }}
  serviceName: {{ include "reckon.name" $ | quote }}
  # A replica that is stuck must not keep its standby from starting.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge dict $selector (include "reckon.labels" $ | fromYaml) $.Values.podLabels | toYaml | nindent 8 }}
      {{- with $.Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ quote $shard.name }}
      {{- include "reckon.pod" $ | nindent 6 }}
      containers:
        - name: reckon
          {{- include "reckon.container" $ | nindent 10 }}
          args: {{- include "reckon.arguments" (list $ $shard) | trim | nindent 12 }}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            # Makes the mounted key the default one, also for commands under `kubectl exec`.
            - {name: XDG_CONFIG_HOME, value: /etc}
            {{- if $shard.webhooks }}
            - {name: ENABLE_WEBHOOK_NAMESPACE_SUFFIX, value: "true"}
            {{- end }}
            {{- range $name, $value := $.Values.env }}
            - {name: {{ quote $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            {{- if $shard.webhooks }}
            - {name: webhooks, containerPort: 9443}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            {{- /* Another controller's missing CRD must not take the webhooks away. */}}
            httpGet: {path: {{ if $shard.webhooks }}"/readyz?exclude=kinds"{{ else }}/readyz{{ end }}, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /var/lib/reckon}
            - {name: key, mountPath: /etc/reckon, readOnly: true}
            {{- if $.Values.vsphereCredentialsSecret }}
            - {name: vsphere, mountPath: /etc/capv, readOnly: true}
            {{- end }}
      volumes:
        - name: key
          secret:
            secretName: {{ include "reckon.keySecret" $ | quote }}
            # A Secret that lacks this entry then stops the Pod with a clear event.
            items: [{key: key, path: key}]
        {{- with $.Values.vsphereCredentialsSecret }}
        - name: vsphere
          secret: {secretName: {{ quote . }}}
        {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $selector | nindent 14 }}
      {{- with $.Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $.Values.storage.size }}}
{{- if gt $replicas 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "reckon.metadata" (list $ $shard.name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
