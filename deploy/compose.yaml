# Needs .env and livemedbench.toml beside it: see docs/deploy.md.
name: livemedbench

x-part: &part
  image: livemedbench
  pull_policy: never
  restart: unless-stopped
  init: true
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local
  env_file: .env
  configs:
    - source: settings
      target: /data/livemedbench.toml
  environment: &environment
    # Apart from the URLs, so that it may hold any character.
    PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:?set it in .env}
    LIVEMEDBENCH_DATABASE_URL: postgresql://livemedbench@postgres:5432/livemedbench
    LIVEMEDBENCH_PREFECT__PASSWORD: ${LIVEMEDBENCH_PREFECT__PASSWORD:?set it in .env}
  # Each part keeps the image's health check, which asks its own /healthz.
  depends_on:
    postgres: {condition: service_healthy}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    stop_grace_period: 45s
    shm_size: 256mb
    logging: *logging
    # Statements and their values stay out of the log, where a withdrawal could not reach them.
    command: postgres -c max_connections=300 -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: livemedbench
      POSTGRES_PASSWORD: *postgres-password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, on which the image's first, temporary server does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=livemedbench]
      interval: 5s
      start_period: 1m

  prefect:
    <<: *part
    command: livemedbench serve --part prefect --port 8000
    environment:
      <<: *environment
      LIVEMEDBENCH_PREFECT__HOST: 0.0.0.0
      LIVEMEDBENCH_PREFECT__PORT: "4200"
      LIVEMEDBENCH_PREFECT__DATABASE_URL: postgresql://livemedbench@postgres:5432/prefect
    ports: ["127.0.0.1:4200:4200"]

  worker:
    <<: *part
    command: livemedbench serve --part worker --port 8000
    scale: 2
    environment:
      <<: *environment
      LIVEMEDBENCH_PREFECT__URL: http://prefect:4200
    depends_on:
      postgres: {condition: service_healthy}
      prefect: {condition: service_healthy}

  # It waits for neither Prefect nor a worker, so that it can tell of their absence.
  site:
    <<: *part
    command: livemedbench serve --part site --port 8000
    # `withdraw` names the machine of each copy, and a container is otherwise renamed when it is made anew.
    hostname: site
    volumes: ["site:/data"]
    ports: ["127.0.0.1:8000:8000"]

configs:
  settings:
    file: livemedbench.toml

volumes:
  postgres:
  site:
