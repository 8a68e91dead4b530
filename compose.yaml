# `docker compose up` prints a link that signs you in. See docs/deployment.md.
name: metricspace

services:
  app:
    build: .
    restart: unless-stopped
    ports:
      - "${PUBLISH:-${METRICSPACE_PORT:-8050}}:${METRICSPACE_PORT:-8050}"
    volumes:
      - workspace:/workspace
      # For ./lab/profit.py, set PLUGINS_FOLDER=./lab and METRICSPACE_PLUGINS=profit.
      - "${PLUGINS_FOLDER:-no-plugins}:/plugins:ro"
    # Each takes its value from your shell or from a file named .env, if it is set there.
    environment:
      - METRICSPACE_PORT=${METRICSPACE_PORT:-8050}
      - METRICSPACE_TOKEN
      - METRICSPACE_OPEN_ACCESS
      - METRICSPACE_READ_ONLY
      - METRICSPACE_ALLOWED_HOSTS
      - METRICSPACE_URL_PREFIX
      - METRICSPACE_PROXIES
      - METRICSPACE_CACHE_URL
      - METRICSPACE_MAX_UPLOAD_MB
      - METRICSPACE_PLUGINS
      - WEB_CONCURRENCY=${WEB_CONCURRENCY:-2}
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  # Optional: METRICSPACE_CACHE_URL=redis://redis:6379 docker compose --profile redis up
  redis:
    image: redis:7-alpine
    profiles: [redis]
    restart: unless-stopped
    command: ["redis-server", "--save", "", "--maxmemory", "512mb", "--maxmemory-policy", "allkeys-lru"]

volumes:
  workspace:
  no-plugins:
