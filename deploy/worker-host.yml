# Workers alone, on another host. The .env beside docker-compose.yml names PostgreSQL, Redis and S3.
name: kcboard-workers

services:
  worker:
    extends: { file: ../docker-compose.yml, service: worker }
    depends_on: !reset {}
    environment: !override
      KCBOARD_DATA_DIR: /data
      KCBOARD_LOG_LEVEL: ${KCBOARD_LOG_LEVEL:-INFO}
      DATABASE_URL: ${DATABASE_URL:?set it in .env}
      CELERY_BROKER_URL: ${CELERY_BROKER_URL:?set it in .env}
      KCBOARD_S3_BUCKET: ${KCBOARD_S3_BUCKET:?workers on another host need S3}
    volumes: !override
      - data:/data

volumes:
  data:
