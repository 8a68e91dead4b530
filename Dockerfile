# Any image with Python 3.11 or later, and its venv module, will do.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3 -m venv /opt/metricspace
WORKDIR /source
COPY requirements.txt .
RUN /opt/metricspace/bin/pip install --requirement requirements.txt
COPY . .
RUN /opt/metricspace/bin/pip install --no-deps .

FROM ${BASE_IMAGE}
RUN useradd --uid 1000 --create-home metricspace \
    && install --directory --owner metricspace --mode 700 /workspace
COPY --from=build /opt/metricspace /opt/metricspace
# The modules that METRICSPACE_PLUGINS names are mounted at /plugins.
ENV PATH=/opt/metricspace/bin:$PATH \
    PYTHONPATH=/plugins \
    METRICSPACE_WORKSPACE=/workspace \
    METRICSPACE_HOST=0.0.0.0 \
    METRICSPACE_PORT=8050
USER 1000
WORKDIR /home/metricspace
VOLUME /workspace
EXPOSE 8050
HEALTHCHECK --start-period=30s CMD ["python3", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', os.environ['METRICSPACE_PORT'], timeout=10); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
CMD ["gunicorn", "--config", "python:metricspace.server.gunicorn_config"]
