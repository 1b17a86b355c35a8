apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "clarigate.name" . }}
  labels: {{- include "clarigate.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels: {{- include "clarigate.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "clarigate.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # A Service named clarigate would otherwise fill the environment with CLARIGATE_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      imagePullSecrets: {{- toYaml .Values.image.pullSecrets | nindent 8 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: clarigate
          image: "{{ required "set image.repository to where you pushed the image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --config=/etc/clarigate/config/clarigate.toml
            {{- if .Values.contracts }}
            - --contracts=/etc/clarigate/contracts
            {{- end }}
            - --listen=0.0.0.0:8787
            - --admin-listen=0.0.0.0:8788
          envFrom:
            - secretRef:
                name: {{ .Values.existingSecret }}
          env:
            {{- /* Named one by one: a pod that lacked one would keep a ledger or limits of its own. */}}
            {{- range list "CLARIGATE_ADMIN_TOKEN" "CLARIGATE_LEDGER_URL" "CLARIGATE_VALKEY_URL" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef:
                  name: {{ $.Values.existingSecret }}
                  key: {{ . }}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8787
            - name: admin
              containerPort: 8788
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # New requests still arrive until every node has dropped the pod from the Service.
            preStop:
              sleep:
                seconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/clarigate/config, readOnly: true}
            - {name: contracts, mountPath: /etc/clarigate/contracts, readOnly: true}
            - {name: data, mountPath: /var/lib/clarigate}
      volumes:
        - name: config
          configMap:
            name: {{ include "clarigate.name" . }}
        - name: contracts
          configMap:
            name: {{ include "clarigate.name" . }}-contracts
        - name: data
          emptyDir: {}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "clarigate.selector" . | nindent 14 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
