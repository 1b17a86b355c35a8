apiVersion: 1
providers:
  - name: clarigate
    type: file
    options:
      path: /etc/grafana/dashboards
