{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "clarigate.name" . }}
  labels: {{- include "clarigate.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # Gives job="clarigate", which the alert on a gateway that is down looks for.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "clarigate.selector" . | nindent 6 }}
      app.kubernetes.io/component: admin
  endpoints:
    - port: admin
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials:
          name: {{ .Values.existingSecret }}
          key: CLARIGATE_ADMIN_TOKEN
{{- end }}
