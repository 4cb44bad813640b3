# KCBoard for a team. Settings go in .env; see docs/server/team.md.
name: kcboard

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  cap_drop: [ALL]
  logging:
    driver: local # It rotates the logs.

x-kcboard: &kcboard
  <<: *service
  build: .
  init: true
  env_file:
    - { path: .env, required: false }
  volumes:
    - data:/data
    - secrets:/secrets:ro

x-environment: &environment
  KCBOARD_DATA_DIR: /data
  KCBOARD_LOG_LEVEL: ${KCBOARD_LOG_LEVEL:-INFO}
  DATABASE_URL_FILE: /secrets/database-url
  CELERY_BROKER_URL_FILE: /secrets/broker-url

services:
  secrets:
    <<: *service
    build: .
    restart: "no"
    network_mode: none
    command: python -m kcboard.team_secrets /secrets --postgres postgres:5432 --redis redis:6379
    volumes:
      - secrets:/secrets

  web:
    <<: *kcboard
    # Whoever reads the logs could use a sign-in link.
    command: kcboard serve --host 0.0.0.0 --port 8000 --no-browser --no-link
    environment:
      <<: *environment
      KCBOARD_WORKERS: "0"
      # A proxy on the host arrives from Docker's gateway, whose address varies. The port is on loopback.
      KCBOARD_TRUSTED_PROXY: ${KCBOARD_TRUSTED_PROXY:-*}
    ports:
      - 127.0.0.1:${KCBOARD_PORT:-8000}:8000
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, kcboard, health, --port, "8000"]
      interval: 10s
      start_period: 10m # An upgrade may take a while to migrate the database.

  worker:
    <<: *kcboard
    command: celery -A kcboard worker
    environment: *environment
    deploy:
      replicas: ${KCBOARD_WORKERS:-1}
    stop_grace_period: 1m # For running jobs to end. Those that do not are run again.
    depends_on:
      web: { condition: service_healthy } # It migrates the database.
    healthcheck:
      test: [CMD, kcboard, health, --worker]
      interval: 20s
      start_period: 5m # The first start compiles the solver.

  redis:
    <<: *service
    image: redis:7-alpine
    user: redis
    # Jobs are rows in PostgreSQL, and lost messages are sent again, so Redis needs no disk.
    command: [redis-server, /secrets/redis.conf, --bind, 0.0.0.0, --port, "6379", --save, ""]
    volumes:
      - secrets:/secrets:ro
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: REDISCLI_AUTH=$$(cat /secrets/redis-password) redis-cli -p 6379 ping | grep -q PONG
      interval: 5s

  postgres:
    <<: *service
    image: postgres:15-alpine
    user: postgres
    # By default it would log each failed statement, with its values.
    command: >-
      postgres -c listen_addresses=0.0.0.0 -c port=5432 -c max_connections=300
      -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: kcboard
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    volumes:
      - postgres:/var/lib/postgresql/data
      - secrets:/secrets:ro
    stop_grace_period: 1m
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, kcboard]
      interval: 5s
      start_period: 1m

volumes:
  data:
  postgres:
  secrets:
