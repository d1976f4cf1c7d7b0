# Kafka, one service for each stage, the archiver, and the live page on http://127.0.0.1:8000.
#
#   docker compose up --build
#   docker compose up --scale mentions=3
#   VINCULUM_KB=./kb docker compose up     # a snapshot of your own, in place of the starter
#   VINCULUM_KEEP=90d docker compose up    # remove older stories from the archive
#   VINCULUM_NOTIFY=URL docker compose up  # send alerts on the entities that `vinculum kb add` gives it
#   VINCULUM_CONTACT=you@example.org docker compose --profile wikipedia up    # link Wikipedia's new articles
name: vinculum

x-vinculum: &vinculum
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment: &environment
    VINCULUM_BROKERS: kafka:19092
    VINCULUM_KB: ${VINCULUM_KB:+/kb}
    VINCULUM_KEEP: ${VINCULUM_KEEP:-}
  volumes:
    # Compose cannot leave a mount out, so without a snapshot it mounts a folder that goes unread.
    - &kb
      type: bind
      source: ${VINCULUM_KB:-./topology}
      target: /kb
      read_only: true
  read_only: true
  tmpfs: [/tmp]
  init: true

x-service: &service
  <<: *vinculum
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    topics:
      condition: service_completed_successfully

x-worker: &worker
  <<: *service
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/readyz')"]
    interval: 30s
    start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    # Setting any of these discards the image's own settings, so all are given.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: CONTAINERS://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0

  topics:
    <<: *vinculum
    command: [topics, --wait=120]
    depends_on: [kafka]

  mentions:
    <<: *worker
    command: [worker, mentions, --metrics-port=9100]
  candidates:
    <<: *worker
    command: [worker, candidates, --metrics-port=9100]
  types:
    <<: *worker
    command: [worker, types, --metrics-port=9100]
  coref:
    <<: *worker
    command: [worker, coref, --metrics-port=9100]
  coherence:
    <<: *worker
    command: [worker, coherence, --metrics-port=9100]

  follow:
    <<: *service
    profiles: [wikipedia]
    command: [kb, follow]
    environment:
      <<: *environment
      VINCULUM_CONTACT: ${VINCULUM_CONTACT:-}

  archive:
    <<: *service
    command: [archive]
    environment:
      <<: *environment
      VINCULUM_NOTIFY: ${VINCULUM_NOTIFY:-}
      VINCULUM_WEBHOOK_SECRET: ${VINCULUM_WEBHOOK_SECRET:-}
    volumes: &archive-volumes [*kb, "archive:/home/vinculum/.local/share/vinculum"]

  web:
    <<: *service
    command: [serve, --no-store, --host=0.0.0.0, --port=8000]
    volumes: *archive-volumes
    ports: ["127.0.0.1:8000:8000"]

volumes:
  kafka:
  archive:
