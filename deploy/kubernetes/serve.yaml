apiVersion: apps/v1
kind: Deployment
metadata:
  name: credstream-serve
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: serve}
  template:
    metadata:
      labels: {app.kubernetes.io/component: serve}
    spec:
      containers:
        - name: credstream
          args: [serve]
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: credstream
spec:
  selector: {app.kubernetes.io/component: serve}
  ports:
    - {name: http, port: 8300, targetPort: http}
