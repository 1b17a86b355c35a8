# One gateway with Prometheus and Grafana. Copy env.example to .env and fill it in first.
name: clarigate

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  clarigate:
    <<: *service
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    read_only: true
    environment:
      CLARIGATE_CONFIG: /etc/clarigate/clarigate.toml
      CLARIGATE_ADMIN_LISTEN: 0.0.0.0:8788
      CLARIGATE_ADMIN_TOKEN: ${CLARIGATE_ADMIN_TOKEN:?set it in .env}
      PROVIDER_KEY: ${PROVIDER_KEY:?set it in .env}
      APP_KEY: ${APP_KEY:?set it in .env}
    ports:
      - 127.0.0.1:8787:8787
      - 127.0.0.1:8788:8788
    volumes:
      # A folder, because a mounted file stops following edits that replace it.
      - ./config:/etc/clarigate:ro
      - ledger:/var/lib/clarigate
    tmpfs: [/tmp]
    # Longer than the default shutdown_timeout, so that streams finish.
    stop_grace_period: 140s

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    secrets: [admin_token]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - metrics:/prometheus

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/clarigate.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ../grafana/datasource.yaml:/etc/grafana/provisioning/datasources/clarigate.yaml:ro
      - ../grafana/provider.yaml:/etc/grafana/provisioning/dashboards/clarigate.yaml:ro
      - ../grafana/dashboard.json:/etc/grafana/dashboards/clarigate.json:ro
      - grafana:/var/lib/grafana

secrets:
  admin_token:
    environment: CLARIGATE_ADMIN_TOKEN

volumes:
  ledger:
  metrics:
  grafana:
