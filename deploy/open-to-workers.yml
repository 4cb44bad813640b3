# Added to docker-compose.yml on the server, this lets other hosts' workers reach PostgreSQL and Redis.
services:
  postgres:
    ports:
      - ${KCBOARD_PRIVATE_ADDRESS:?set it to this server's address on a private network}:5432:5432
  redis:
    ports:
      - ${KCBOARD_PRIVATE_ADDRESS}:6379:6379
