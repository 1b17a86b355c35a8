apiVersion: v1
kind: Service
metadata:
  name: {{ include "clarigate.name" . }}
  labels: {{- include "clarigate.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "clarigate.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
---
# Apart, so that exposing the gateway never exposes the console.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "clarigate.name" . }}-admin
  labels: {{- include "clarigate.labels" . | nindent 4 }}
    app.kubernetes.io/component: admin
spec:
  type: ClusterIP
  selector: {{- include "clarigate.selector" . | nindent 4 }}
  ports:
    - {name: admin, port: 8788, targetPort: admin}
