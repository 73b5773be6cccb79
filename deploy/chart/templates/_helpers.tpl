{{- define "reckon.name" -}}
{{ if contains "reckon" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-reckon{{ end }}
{{- end }}

{{- define "reckon.selector" -}}
app.kubernetes.io/name: reckon
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "reckon.labels" -}}
{{ include "reckon.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes (list $ NAME). */}}
{{- define "reckon.metadata" -}}
{{- $root := first . -}}
name: {{ last . | quote }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "reckon.labels" $root | nindent 2 }}
{{- end }}

{{- define "reckon.keySecret" -}}
{{ .Values.keySecret | default (printf "%s-key" (include "reckon.name" .)) }}
{{- end }}

{{/*
The StatefulSets to make, as a JSON list: one for each shard, or just one. Admission needs no state, so the first
serves the webhooks for all.
*/}}
{{- define "reckon.shards" -}}
{{- $operates := eq .Values.mode "operator" }}
{{- $webhooks := and $operates .Values.webhooks.enabled (has "postgres" .Values.controllers) }}
{{- $shards := list }}
{{- range $index, $shard := .Values.shards | default (list dict) }}
  {{- $suffix := empty $shard.name | ternary "" (printf "-%s" $shard.name) }}
  {{- $shards = append $shards (dict
        "name" (print (include "reckon.name" $) $suffix)
        "namespaces" ($shard.namespaces | default $.Values.namespaces | default list)
        "watchFilter" ($shard.watchFilter | default $.Values.watchFilter | default "")
        "lease" ($operates | ternary (print ($.Values.leaseName | default (include "reckon.name" $)) $suffix) "")
        "webhooks" (and $webhooks (eq $index 0))) }}
{{- end }}
{{- toJson $shards }}
{{- end }}

{{/* Takes (list $ SHARD). */}}
{{- define "reckon.arguments" -}}
{{- $values := (first .).Values }}
{{- $shard := last . }}
{{- if eq $values.mode "recorder" }}
- record
- {{ concat $values.record.kinds $values.record.clusterKinds | join "," | quote }}
{{- else }}
- run
- --controllers={{ join "," $values.controllers }}
  {{- if $shard.lease }}
- --leader-elect
- {{ print "--leader-election-id=" $shard.lease | quote }}
  {{- else }}
- --shadow
  {{- end }}
  {{- with $values.configSecret }}
- {{ print "--secret-name=" . | quote }}
  {{- end }}
{{- end }}
{{- with $shard.namespaces }}
- --namespace={{ join "," . }}
{{- end }}
{{- with $shard.watchFilter }}
- {{ print "--watch-filter=" . | quote }}
{{- end }}
{{- if $shard.webhooks }}
- --webhook-port=9443
{{- end }}
- --data-dir=/var/lib/reckon
- {{ print "--retain=" $values.storage.retain | quote }}
- --on-unreadable-log=set-aside
- --metrics-bind-address=:8080
- --health-probe-bind-address=:8081
{{- range $values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}
