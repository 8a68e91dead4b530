"""Run several workers with: gunicorn --config python:metricspace.server.gunicorn_config"""

import os
import sys

from metricspace.disk import storage_errors
from metricspace.errors import MetricSpaceError
from metricspace.server.footprint import THREADS, limit_footprint
from metricspace.server.greeting import greeting
from metricspace.server.settings import load_settings
from metricspace.workspace.storage.database import Database

# A fault in the set-up is reported here, once, rather than as a traceback from every worker.
try:
    _settings = load_settings()
    with storage_errors(_settings.workspace, "read"):
        Database(_settings.workspace).stored_format()
    _greeting = greeting(_settings)
except MetricSpaceError as error:
    print(error, file=sys.stderr)
    sys.exit(2)

limit_footprint()  # the workers inherit it

wsgi_app = "metricspace.server.launcher:load_dashboard()"
bind = _settings.address(_settings.host)
workers = int(os.environ.get("WEB_CONCURRENCY", 2))
worker_class = "gthread"
threads = THREADS
timeout = 120
# The client should close an idle connection first, since a request that arrives as the server
# closes it is reset. The default, two seconds, is about the pause between two clicks.
keepalive = 120
limit_request_line = 8190
control_socket_disable = True
# The application writes its own access log. Gunicorn's would show a sign-in link's token.
accesslog = None


def when_ready(_arbiter: object) -> None:
    print(_greeting, flush=True)
