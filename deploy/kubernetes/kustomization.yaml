# The five roles. The cluster must provide Kafka and MongoDB. docs/deployment.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [stream.yaml, consumers.yaml, serve.yaml]

images:
  - name: credstream
    newName: credstream  # where you pushed the image
    newTag: 0.3.0

# Any option can go here, as its CREDSTREAM_* variable. A change restarts the pods.
configMapGenerator:
  - name: credstream
    literals:
      - CREDSTREAM_KAFKA=kafka:9092
      - CREDSTREAM_KAFKA_PARTITIONS=4
      - CREDSTREAM_SOURCE=bluesky
      - CREDSTREAM_TOPIC=climate=climate,#climate,global warming

patches:
  - path: every-deployment.yaml
    target: {kind: Deployment}

labels:
  - pairs: {app.kubernetes.io/name: credstream}
    includeSelectors: true
