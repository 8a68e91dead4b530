"""Log one line per request, with its user, path, status and duration."""

import logging
import time
from urllib.parse import quote

from flask import Flask, Response, g, request

from metricspace.server.access import HEALTH_ENDPOINT
from metricspace.server.context import current_user

log = logging.getLogger(__name__)


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("metricspace").setLevel(logging.INFO)
    # A page asks for more things at once than there are threads, which is no cause for warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def log_requests(server: Flask) -> None:
    @server.before_request
    def start_clock() -> None:
        g.started = time.perf_counter()

    @server.after_request
    def write_line(response: Response) -> Response:
        log.log(
            logging.DEBUG if request.endpoint == HEALTH_ENDPOINT else logging.INFO,
            "%s %s %s %s %d %.0f ms",
            current_user().name,
            quote(request.remote_addr or "-", safe=":"),
            request.method,
            quote(request.path[:300]),  # never the query: a sign-in link has its token there
            response.status_code,
            1000 * (time.perf_counter() - g.get("started", time.perf_counter())),
        )
        return response
