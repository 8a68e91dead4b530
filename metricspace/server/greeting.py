"""The message that a server prints once it is listening."""

from metricspace.server.settings import Settings
from metricspace.server.tokens import owner_token


def greeting(settings: Settings) -> str:
    """Say where to point a browser. A token that the user chose stays out of the log."""
    host = "localhost" if settings.host in ("127.0.0.1", "0.0.0.0", "::") else settings.host
    address = f"http://{settings.address(host)}{settings.url_prefix}"
    running = f"Metric Space is at {address}"
    if settings.token:
        return f"{running}\nSign in with the value of METRICSPACE_TOKEN."
    if settings.needs_token:
        return f"{running}\nThis link signs you in: {address}sign-in?token={owner_token(settings)}"
    if settings.open_access:
        return f"{running}\nNo token is needed: anyone who can reach it is let in."
    return running
