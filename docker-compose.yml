# The deployed stack. It has no default passwords: docs/deploying.md shows how to put two in .env.

x-facegraph: &facegraph
  build: .
  user: "10001:10001"
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    FACEGRAPH_NEO4J_URI: bolt://neo4j:7687
    FACEGRAPH_NEO4J_PASSWORD: ${FACEGRAPH_NEO4J_PASSWORD:?Set it in .env as docs/deploying.md shows}
    FACEGRAPH_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env as docs/deploying.md shows}@broker:6379/0
    FACEGRAPH_TRUSTED_PROXY: ${FACEGRAPH_TRUSTED_PROXY:-}
    FACEGRAPH_WEBHOOK_HOSTS: ${FACEGRAPH_WEBHOOK_HOSTS:-}
    FACEGRAPH_NOTIFY: ${FACEGRAPH_NOTIFY:-}
    # These two must outlive the data: a restored backup is checked against them.
    FACEGRAPH_KEY_FILE: /keys/key
    FACEGRAPH_LEDGER: /keys/ledger
  volumes:
    - data:/data
    - keys:/keys
    - cache:/cache
  depends_on:
    migrate: {condition: service_completed_successfully}
    broker: {condition: service_healthy}
  logging: &bounded-logs
    driver: local

x-reports-in: &reports-in
  test: ["CMD-SHELL", 'facegraph status --json 2>/dev/null | grep -qF "\"$$(hostname):"']
  interval: 30s
  timeout: 25s
  start_period: 60s

services:
  neo4j:
    image: neo4j:5.26-community
    user: "7474:7474"
    restart: unless-stopped
    stop_grace_period: 60s
    ports: ["127.0.0.1:${BOLT_PORT:-7687}:7687"]
    environment:
      NEO4J_AUTH: neo4j/${FACEGRAPH_NEO4J_PASSWORD:?Set it in .env as docs/deploying.md shows}
      NEO4J_server_memory_heap_max__size: ${FACEGRAPH_NEO4J_HEAP_MB:-2048}m
      NEO4J_server_memory_pagecache_size: ${FACEGRAPH_NEO4J_PAGE_CACHE_MB:-2048}m
      NEO4J_db_memory_transaction_max: 512m
      # The reasons for the rest are in platform/facegraph/stack/neo4j_server.py.
      NEO4J_server_jvm_additional: -XX:+ExitOnOutOfMemoryError
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_http_enabled: "false"
      NEO4J_server_https_enabled: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: 0.0.0.0/0,::/0
      NEO4J_dbms_security_auth__max__failed__attempts: "0"
      NEO4J_db_logs_query_enabled: "OFF"
      NEO4J_db_lock_acquisition_timeout: 60s
      NEO4J_db_transaction_monitor_check_interval: 500ms
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_db_tx__log_rotation_size: 16m
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_db_checkpoint_interval_time: 30s
      NEO4J_db_checkpoint_iops_limit: "-1"
      NEO4J_internal_dbms_bolt_netty__server__shutdown__quiet__period: "0"
    volumes:
      - neo4j:/data
      - neo4j-logs:/logs
    healthcheck:
      test: ["CMD-SHELL", 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN 1"']
      interval: 15s
      timeout: 30s
      start_period: 600s
    logging: *bounded-logs

  broker:
    image: redis:7.2-alpine
    user: redis
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env as docs/deploying.md shows}
    # The password goes through standard input, to stay out of `ps`. Nothing is saved to disk, as
    # jobs live in Neo4j and the sweeper sends them again.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass $$REDISCLI_AUTH
        save ""
        END
    tmpfs: [/data]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 5s
    logging: *bounded-logs

  migrate:
    <<: *facegraph
    command: [facegraph, migrate]
    restart: "no"
    depends_on:
      neo4j: {condition: service_healthy}

  api:
    <<: *facegraph
    command: [facegraph, serve]
    ports: ["127.0.0.1:${API_PORT:-8750}:8750"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8750/readyz')"]
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *facegraph
    command: [facegraph, worker, --queue, work]
    healthcheck: *reports-in

  quick-worker:
    <<: *facegraph
    command: [facegraph, worker, --queue, quick]
    healthcheck: *reports-in

  photo-worker:
    <<: *facegraph
    command: [facegraph, worker, --queue, photos]
    healthcheck: *reports-in

  sweeper:
    <<: *facegraph
    command: [facegraph, sweeper]
    healthcheck: *reports-in

volumes:
  neo4j:
  neo4j-logs:
  data:
  keys:
  cache:
