# Label Studio on PostgreSQL, and sherdlab beside it. Copy example.env to .env, and fill it in.
x-sherdlab: &sherdlab
  image: sherdlab
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      DEVICE: ${DEVICE:-cpu}
      EXTRAS: ${EXTRAS:-cluster}
  restart: unless-stopped

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_DB: labelstudio
      POSTGRES_USER: labelstudio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "labelstudio"]
      interval: 5s
      retries: 20

  # Label Studio's own command, with sherdlab's roles, and with nothing calling out.
  label-studio:
    <<: *sherdlab
    command: python -m ml_backend.embedded start --no-browser --enable-legacy-api-token --internal-host 0.0.0.0 --port 8080
    environment:
      HEALTH_PORT: "8080"
      LABEL_STUDIO_BASE_DATA_DIR: /data
      LABEL_STUDIO_HOST: ${PUBLIC_URL:-}
      LABEL_STUDIO_CSRF_TRUSTED_ORIGINS: ${PUBLIC_URL:-http://localhost:8080}
      LABEL_STUDIO_USERNAME: ${OWNER_EMAIL:?Set OWNER_EMAIL in .env}
      LABEL_STUDIO_PASSWORD: ${OWNER_PASSWORD:?Set OWNER_PASSWORD in .env}
      LABEL_STUDIO_USER_TOKEN: ${OWNER_TOKEN:?Set OWNER_TOKEN in .env}
      LABEL_STUDIO_DJANGO_DB: postgresql
      LABEL_STUDIO_POSTGRE_HOST: postgres
      LABEL_STUDIO_POSTGRE_PORT: "5432"
      LABEL_STUDIO_POSTGRE_NAME: labelstudio
      LABEL_STUDIO_POSTGRE_USER: labelstudio
      LABEL_STUDIO_POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    ports:
      - ${LISTEN:-127.0.0.1}:8080:8080
    volumes:
      - label-studio:/data
    depends_on:
      postgres:
        condition: service_healthy

  backend:
    <<: *sherdlab
    command: >-
      sherdlab annotate /books --workspace /data/workspace --no-browser --url http://label-studio:8080
      --host 0.0.0.0 --port 9090 --public-url http://backend:9090
    environment:
      LABEL_STUDIO_API_KEY: ${OWNER_TOKEN:?Set OWNER_TOKEN in .env}
      SHERDLAB_BACKEND_USER: label-studio
      SHERDLAB_BACKEND_PASSWORD: ${BACKEND_PASSWORD:?Set BACKEND_PASSWORD in .env}
    volumes:
      - backend:/data
      - ${BOOKS:?Set BOOKS in .env}:/books:ro
    # Time for the last pull.
    stop_grace_period: 60s
    depends_on:
      label-studio:
        condition: service_healthy

volumes:
  postgres:
  label-studio:
  backend:
