# Adds an S3 store that the other services can use:
# docker compose --file docker-compose.yml --file docker-compose.s3.yml up
x-keys: &keys
  AWS_ACCESS_KEY_ID: sherdlab
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?Set S3_SECRET in .env}

services:
  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: server -dir=/data -s3 -ip.bind=0.0.0.0 -master.telemetry=false
    environment: *keys
    ports:
      - 127.0.0.1:8333:8333
    volumes:
      - s3:/data

  label-studio:
    environment: *keys

  backend:
    environment:
      <<: *keys
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_DEFAULT_REGION: us-east-1
    depends_on:
      s3:
        condition: service_started

volumes:
  s3:
