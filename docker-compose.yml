# Postgres, NATS and each of Cairn's services in its own container. See docs/operating/deployment.md.
#
#   docker compose up -d                      one NATS server
#   docker compose --profile cluster up -d    three, with replicated streams; choose before the first start
name: cairn

x-generated: &generated
  config: {condition: service_completed_successfully}
  cluster-config: {condition: service_completed_successfully, required: false}

x-nats: &nats
  image: nats:2.15-alpine
  restart: unless-stopped
  depends_on: *generated
  healthcheck:
    test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:8222/healthz?js-server-only=true"]
    interval: 5s
    retries: 12

x-service: &service
  build: .
  restart: unless-stopped
  stop_grace_period: 20s
  # Your own settings, as CAIRN_* variables.
  env_file: [{path: .env, required: false}]
  environment:
    CAIRN_CONFIG: /config/cairn.yaml
    CAIRN_REPOS_DIR: /repos
    CAIRN_MONITOR: 0.0.0.0:7790
    CAIRN_LOG_FORMAT: json
  volumes: [config:/config:ro]
  depends_on:
    postgres: {condition: service_healthy}
    nats-1: {condition: service_healthy}
  healthcheck:
    test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:7790/readyz"]
    interval: 10s
    start_period: 60s

services:
  config:
    build: .
    command: [config, generate, /config, --postgres, "postgres:5432", --nats, "nats-1:4222"]
    volumes: [config:/config]

  cluster-config:
    profiles: [cluster]
    build: .
    command: [config, generate, /config, --postgres, "postgres:5432",
              --nats, "nats-1:4222,nats-2:4222,nats-3:4222", --routes, "nats-1:6222,nats-2:6222,nats-3:6222"]
    volumes: [config:/config]
    depends_on:
      config: {condition: service_completed_successfully}

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    # Each of Cairn's processes opens up to 16 connections.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: cairn
      POSTGRES_DB: cairn
      POSTGRES_PASSWORD_FILE: /config/postgres.password
      POSTGRES_INITDB_ARGS: -E UTF8 --locale=C
    volumes: [config:/config:ro, postgres:/var/lib/postgresql/data]
    depends_on: *generated
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, cairn]
      interval: 5s
      retries: 12

  nats-1:
    <<: *nats
    command: [--config, /config/nats.conf, --name, nats-1, --store_dir, /data, --port, "4222", --http_port, "8222"]
    volumes: [config:/config:ro, nats-1:/data]
    ports: ["127.0.0.1:7722:4222"]

  nats-2:
    <<: *nats
    profiles: [cluster]
    command: [--config, /config/nats.conf, --name, nats-2, --store_dir, /data, --port, "4222", --http_port, "8222"]
    volumes: [config:/config:ro, nats-2:/data]
    ports: ["127.0.0.1:7723:4222"]

  nats-3:
    <<: *nats
    profiles: [cluster]
    command: [--config, /config/nats.conf, --name, nats-3, --store_dir, /data, --port, "4222", --http_port, "8222"]
    volumes: [config:/config:ro, nats-3:/data]
    ports: ["127.0.0.1:7724:4222"]

  ingest:
    <<: *service
    command: [serve, ingest]

  classifier:
    <<: *service
    command: [serve, classifier]

  committer:
    <<: *service
    command: [serve, committer]
    volumes: [config:/config:ro, repos:/repos]

  distiller:
    <<: *service
    command: [serve, distiller]

  retriever:
    <<: *service
    command: [serve, retriever]

  session:
    <<: *service
    command: [serve, session]

  gateway:
    <<: *service
    command: [serve, gateway, --http, "0.0.0.0:7700"]
    ports: ["127.0.0.1:7700:7700"]

volumes:
  config:
  postgres:
  nats-1:
  nats-2:
  nats-3:
  repos:
