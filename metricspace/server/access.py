"""Check every request's host name, origin, token and size before its route runs."""

from urllib.parse import urlencode, urlsplit

from flask import Flask, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from metricspace.errors import ForbiddenError, InputError, MetricSpaceError, TooLargeError
from metricspace.problems.records import User
from metricspace.server.error_responses import too_large_message, wants_page
from metricspace.server.keyring import Keyring
from metricspace.server.settings import Settings, is_loopback

HEALTH_ENDPOINT = "health"
SIGN_IN_ENDPOINT = "sign_in"
PROXY_HEADERS = ("X-Forwarded-For", "Forwarded", "X-Real-IP")
MAX_URL_LENGTH = 8000
MAX_JSON_BYTES = 32 * 2**20
MAX_SIGN_IN_BYTES = 2**15


class UnauthorizedError(MetricSpaceError):
    status = 401


def guard_every_route(server: Flask, settings: Settings, keyring: Keyring) -> None:
    """Check each request before its route runs, so that a route added later is guarded too."""

    @server.before_request
    def guard() -> ResponseReturnValue | None:
        if request.endpoint == HEALTH_ENDPOINT:
            return None
        _check_host(settings)
        _check_site()
        if request.endpoint != SIGN_IN_ENDPOINT:
            user = _identify(settings, keyring)
            if user is None and wants_page():
                return redirect(_sign_in_address())
            if user is None:
                raise UnauthorizedError(
                    "This server needs a valid token. Sign in, or send it in the header "
                    '"Authorization: Bearer TOKEN".'
                )
            g.user = user
        _check_size(settings)
        return None


def _sign_in_address() -> str:
    """Give the sign-in address that leads back to this page, without any token in its query."""
    query = urlencode([item for item in request.args.items(multi=True) if item[0] != "token"])
    back = f"{request.path}?{query}" if query else request.path
    return url_for(SIGN_IN_ENDPOINT, next=back, token=request.args.get("token"))


def _identify(settings: Settings, keyring: Keyring) -> User | None:
    """Give the user who sent the request, or None if a valid token is needed and missing."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        user = keyring.user_of_token(token.strip(), request.remote_addr or "")
    else:
        cookie = request.cookies.get(keyring.cookie_name)
        user = keyring.user_of_session(cookie) if cookie else None
    if user or settings.needs_token:
        return user
    if settings.open_access:
        return User("anyone")
    if header := next((name for name in PROXY_HEADERS if name in request.headers), None):
        raise ForbiddenError(
            f"This request came through a proxy (it has the header {header}), and without a token "
            "this server answers only its own machine. Set METRICSPACE_PROXIES to the number of "
            "proxies, so that visitors are asked for a token."
        )
    # Another WSGI server may listen more widely than the settings say.
    if request.remote_addr and not is_loopback(request.remote_addr):
        raise ForbiddenError(
            "Without a token this server answers only its own machine. Set METRICSPACE_TOKEN, "
            "or METRICSPACE_OPEN_ACCESS=true to let everyone in."
        )
    return User()


def _check_host(settings: Settings) -> None:
    """Refuse an unknown host name: by DNS rebinding, any page could reach a tokenless server."""
    if (settings.needs_token and not settings.allowed_hosts) or "*" in settings.allowed_hosts:
        return
    host = _hostname(request.host)
    known = {_hostname(name) for name in (settings.host, *settings.allowed_hosts)}
    if not (host and (is_loopback(host) or host in known)):
        raise InputError(
            f'The host name "{host}" is not allowed on this server. '
            "Add the name to METRICSPACE_ALLOWED_HOSTS."
        )


def _check_site() -> None:
    """Refuse a cross-site request that changes something. Scripts send no origin, and pass."""
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    if site := request.headers.get("Sec-Fetch-Site"):
        ours = site in ("same-origin", "none")
    else:
        ours = not request.origin or request.origin.partition("://")[2] == request.host.lower()
    if not ours:
        raise ForbiddenError("This request came from another site, so it was refused.")


def _check_size(settings: Settings) -> None:
    if len(request.full_path) > MAX_URL_LENGTH:
        raise InputError(f"The address is longer than {MAX_URL_LENGTH:,} characters.")
    if "\0" in request.path or b"%00" in request.query_string:
        raise InputError("The address holds a NUL character.")
    if request.endpoint == SIGN_IN_ENDPOINT:
        request.max_content_length = MAX_SIGN_IN_BYTES
    elif request.is_json:
        request.max_content_length = MAX_JSON_BYTES
    if (request.content_length or 0) > (request.max_content_length or 0):
        raise TooLargeError(too_large_message(settings))


def _hostname(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""
