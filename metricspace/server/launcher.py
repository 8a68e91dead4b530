"""Import the dashboard, and serve it with waitress."""

import errno
import gc
import importlib
import json
import socket
import sys
from contextlib import suppress

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.server import create_server as create_waitress
from waitress.utilities import RequestEntityTooLarge

from metricspace.errors import InputError
from metricspace.locations import APP_FOLDER
from metricspace.server.access import MAX_JSON_BYTES
from metricspace.server.error_responses import too_large_message
from metricspace.server.footprint import THREADS
from metricspace.server.greeting import greeting
from metricspace.server.logs import start_logging
from metricspace.server.settings import Settings, load_settings

MOST_CONNECTIONS = 400  # a browser keeps six open


def load_dashboard() -> Flask:
    """Import app.py, from a checkout or from an installed wheel."""
    start_logging()
    sys.path.insert(0, str(APP_FOLDER))  # the one place where the library imports the dashboard
    return _warmed_up(importlib.import_module("app").server)


def serve(server: Flask | None = None) -> None:
    """Serve until interrupted: `server`, or else the dashboard."""
    start_logging()
    settings = load_settings()
    with _listen(settings) as listener:
        waitress = create_waitress(
            load_dashboard() if server is None else _warmed_up(server),
            sockets=[listener],
            threads=THREADS,
            connection_limit=MOST_CONNECTIONS,
            asyncore_use_poll=True,  # select() fails once a thousand files are open
            ident="metricspace",
            clear_untrusted_proxy_headers=False,  # the application decides which to trust
            max_request_body_size=max(2 * settings.max_request_bytes, 2**26),
            # Waitress would pass these through temporary files, which a full disk refuses.
            inbuf_overflow=MAX_JSON_BYTES,
            outbuf_overflow=sys.maxsize,
        )
        waitress.channel_class = _Channel
        print(greeting(settings), flush=True)
        with suppress(KeyboardInterrupt):
            waitress.run()


class _TooLarge(RequestEntityTooLarge):
    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"error": too_large_message(load_settings())}).encode()
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body


class _Channel(HTTPChannel):
    """Gives the API's error for a huge body, which waitress refuses before the app sees it."""

    def service(self) -> None:
        if isinstance(self.requests[0].error, RequestEntityTooLarge):
            self.requests[0].error = _TooLarge("")
        super().service()


def _warmed_up(server: Flask) -> Flask:
    # Dash registers its callbacks during the first request, and fails any that arrive meanwhile.
    server.test_client().get("/healthz")
    gc.freeze()  # or a full collection walks every imported module, and stalls a request for 150 ms
    return server


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {settings.port} is in use, perhaps by another Metric Space. "
                f"Stop that, or run: metricspace serve --port {settings.port + 1}"
            ) from None
        place = f"{settings.host}, port {settings.port}"
        raise InputError(f"Cannot listen on {place}: {error.strerror}") from None
