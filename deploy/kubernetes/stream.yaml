apiVersion: apps/v1
kind: Deployment
metadata:
  name: credstream-stream
spec:
  # Never two at once, not even during an update: they would share one cursor, budget and spool.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: stream}
  template:
    metadata:
      labels: {app.kubernetes.io/component: stream}
    spec:
      containers:
        - name: credstream
          args: [stream]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: spool, mountPath: /data}
      volumes:
        - name: spool
          persistentVolumeClaim: {claimName: credstream-spool}
---
# X sends nothing twice, so what the source reads waits here while Kafka is down.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: credstream-spool
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
