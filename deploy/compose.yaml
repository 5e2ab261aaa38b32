# The whole stack on one host. Copy .env.example to .env, then: docker compose up --build --detach
name: credstream

# Every role gets every setting in .env. These take precedence.
x-settings: &settings
  CREDSTREAM_STORE: ${CREDSTREAM_STORE:-mongodb://mongodb:27017/credstream}
  CREDSTREAM_KAFKA: ${CREDSTREAM_KAFKA:-kafka:9092}
  # Prometheus looks for the roles here. In .env, these two say where the host serves the pages.
  CREDSTREAM_HOST: 0.0.0.0
  CREDSTREAM_PORT: 8300
  # A secret goes only to the service that needs it.
  CREDSTREAM_X_BEARER_TOKEN: ""
  CREDSTREAM_API_TOKEN: ""
  CREDSTREAM_NOTIFY: ""
  GRAFANA_PASSWORD: ""

x-role: &role
  build: ..
  env_file: [{path: .env, required: false}]
  environment: *settings
  depends_on:
    kafka: {condition: service_healthy}
    mongodb: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 20s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  stream:
    <<: *role
    command: [stream]
    environment:
      <<: *settings
      CREDSTREAM_SOURCE: ${CREDSTREAM_SOURCE:-bluesky}
      CREDSTREAM_TOPIC: ${CREDSTREAM_TOPIC:?name a topic in .env}
      CREDSTREAM_X_BEARER_TOKEN: ${CREDSTREAM_X_BEARER_TOKEN:-}
    volumes: ["spool:/data"]

  # These two scale to the topic's four partitions: docker compose up --detach --scale score=2
  ingest:
    <<: *role
    command: [consume, ingest]

  score:
    <<: *role
    command: [consume, score]

  # Only one analyst works at a time. A second replica would stand by.
  analyse:
    <<: *role
    command: [consume, analyse]
    environment:
      <<: *settings
      CREDSTREAM_NOTIFY: ${CREDSTREAM_NOTIFY:-}

  serve:
    <<: *role
    command: [serve]
    environment:
      <<: *settings
      CREDSTREAM_API_TOKEN: ${CREDSTREAM_API_TOKEN:?choose a token in .env}
    ports: ["${CREDSTREAM_HOST:-127.0.0.1}:${CREDSTREAM_PORT:-8300}:8300"]

  # Neither Kafka nor MongoDB asks for a login, so neither has a port on the host.
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 20s
      timeout: 20s
      start_period: 90s
    restart: unless-stopped

  mongodb:
    image: mongo:8.0
    command: [--replSet=credstream, --bind_ip_all, --quiet, --setParameter=transactionLifetimeLimitSeconds=10]
    environment:
      # The image turns on TCMalloc's per-CPU caches, with which mongod refuses to start on Linux 6.19 and later.
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    volumes: ["mongodb:/data/db"]
    healthcheck:
      # Transactions need a replica set. The first check sets up one with a single member.
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - >-
          if (!db.hello().setName) rs.initiate({_id: "credstream", members: [{_id: 0, host: "mongodb:27017"}]});
          quit(db.hello().isWritablePrimary ? 0 : 1)
      interval: 10s
      timeout: 10s
      start_period: 60s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/credstream.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  spool:
  kafka:
  mongodb:
  prometheus:
  grafana:
