# KCBoard on PostgreSQL and Redis. See docs/running.md.
name: kcboard

x-kcboard: &kcboard
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://kcboard@postgres/kcboard
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a POSTGRES_PASSWORD of your own in .env}
    CELERY_BROKER_URL: redis://redis:6379/0
  volumes:
    - data:/data

services:
  web:
    <<: *kcboard
    command: kcboard serve --host 0.0.0.0 --no-browser
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/sign-in/')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *kcboard
    command: celery -A kcboard worker
    depends_on:
      web: { condition: service_healthy } # It migrates the database.

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # Jobs are rows in PostgreSQL, and lost messages are sent again, so Redis needs no disk.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: postgres:15-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: kcboard
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kcboard]
      interval: 5s

volumes:
  data:
  postgres:
