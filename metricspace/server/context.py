"""Give a route or a Dash callback the server's settings, the user and the explorer."""

from dataclasses import dataclass, field

from flask import current_app, g

from metricspace.problems.records import User
from metricspace.server.cache import Cache
from metricspace.server.settings import Settings
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.job_queue import JobQueue
from metricspace.workspace.storage.catalog import Catalog

EXTENSION = "metricspace"

# Until the access check has identified the user, nothing can be changed.
_UNIDENTIFIED = User("-", view_only=True)


@dataclass(frozen=True)
class Services:
    settings: Settings
    catalog: Catalog
    cache: Cache
    queue: JobQueue = field(default_factory=JobQueue)


def current_settings() -> Settings:
    return current_app.extensions[EXTENSION].settings


def current_user() -> User:
    return g.get("user", _UNIDENTIFIED)


def current_explorer() -> Explorer:
    """Give this request's explorer, which has the rights of whoever sent it."""
    if "explorer" not in g:
        services: Services = current_app.extensions[EXTENSION]
        catalog = services.catalog.acting_as(current_user())
        g.explorer = Explorer(catalog, services.cache, services.queue)
    return g.explorer


def app_url(path: str) -> str:
    """Put the URL prefix before a path within the app, such as "/models?problem=adult"."""
    return current_settings().url_prefix + path.lstrip("/")
