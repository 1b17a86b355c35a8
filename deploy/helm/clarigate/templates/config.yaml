apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "clarigate.name" . }}
  labels: {{- include "clarigate.labels" . | nindent 4 }}
data:
  clarigate.toml: {{ .Values.config | toJson }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "clarigate.name" . }}-contracts
  labels: {{- include "clarigate.labels" . | nindent 4 }}
data: {{- toYaml .Values.contracts | nindent 2 }}
