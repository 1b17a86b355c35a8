image:
  # Required: where you pushed the image built from deploy/Dockerfile.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret of yours. Each key becomes an environment variable. It must hold CLARIGATE_ADMIN_TOKEN,
# CLARIGATE_LEDGER_URL (PostgreSQL), CLARIGATE_VALKEY_URL, and every variable that `config` names.
existingSecret: clarigate

# clarigate.toml. Running pods take up a change without a restart, and keep their old settings if
# it is broken; new pods would not start on it, so run `clarigate check` first.
config: |
  mode = "observe"

  [[provider]]
  name = "main"
  url = "https://api.openai.com/v1"
  api_key_env = "PROVIDER_KEY"

  [[key]]
  name = "app"
  secret_env = "APP_KEY"

# File name to text, such as: --set-file 'contracts.rebook_order\.toml=contracts/rebook_order.toml'
contracts: {}

# More environment variables, in a container's `env` form.
env: []

# Used where autoscaling is off.
replicas: 2

autoscaling:
  enabled: true
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilizationPercentage: 70

resources:
  requests:
    cpu: 250m
    memory: 128Mi
  limits:
    memory: 1Gi

# Longer than the config's shutdown_timeout (120s by default), so that streams finish.
terminationGracePeriodSeconds: 140

service:
  type: ClusterIP
  port: 8787
  annotations: {}

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
