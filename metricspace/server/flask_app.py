"""The Flask server under the dashboard and the API."""

import logging
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from metricspace.errors import BusyError, StorageError
from metricspace.metrics.plugins import load_plugins
from metricspace.server.access import HEALTH_ENDPOINT, guard_every_route
from metricspace.server.api.blueprint import api
from metricspace.server.cache import Cache
from metricspace.server.context import EXTENSION, Services
from metricspace.server.dispatch import Server
from metricspace.server.error_responses import answer_failures
from metricspace.server.headers import add_security_headers
from metricspace.server.json_bodies import BoundedJSON
from metricspace.server.keyring import Keyring
from metricspace.server.logs import log_requests
from metricspace.server.settings import Settings
from metricspace.server.sign_in import add_sign_in
from metricspace.server.upload_routes import upload_routes
from metricspace.workspace.storage.catalog import Catalog

log = logging.getLogger(__name__)


def create_server(settings: Settings, catalog: Catalog | None = None) -> Flask:
    load_plugins(settings.plugins)
    catalog = catalog or Catalog(settings.workspace, read_only=settings.read_only)
    _prepare(catalog)
    keyring = Keyring(settings)

    server = Server(__name__, static_folder=None)
    server.json = BoundedJSON(server)
    server.extensions[EXTENSION] = Services(settings, catalog, Cache(settings))
    server.config["MAX_CONTENT_LENGTH"] = settings.max_request_bytes
    server.wsgi_app = _behind_proxy(server.wsgi_app, settings)  # type: ignore[assignment]

    log_requests(server)
    guard_every_route(server, settings, keyring)
    add_security_headers(server)
    answer_failures(server, settings)

    server.add_url_rule("/healthz", HEALTH_ENDPOINT, lambda: {"status": "ok"})
    add_sign_in(server, settings, keyring)
    server.register_blueprint(api)
    server.register_blueprint(upload_routes)
    return server


def _prepare(catalog: Catalog) -> None:
    """Check and upgrade the workspace, and remove what a killed process left behind."""
    catalog.version()  # refuses a newer workspace before anything touches it
    if catalog.writable:
        try:
            catalog.clear_leftovers()
        except (StorageError, BusyError) as error:
            log.warning("%s Browsing still works.", error)


def _behind_proxy(application: WSGIApplication, settings: Settings) -> WSGIApplication:
    """Hide the URL prefix from the routes, whether the proxy passes it on or strips it."""
    prefix = settings.url_prefix.rstrip("/")

    def mounted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if path == prefix or path.startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix)
        environ["SCRIPT_NAME"] = prefix
        return application(environ, start_response)

    return ProxyFix(mounted, x_for=settings.proxies, x_proto=settings.proxies)
