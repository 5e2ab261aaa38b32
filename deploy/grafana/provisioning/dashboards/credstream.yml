apiVersion: 1

providers:
  - name: credstream
    type: file
    options:
      path: /etc/grafana/dashboards
