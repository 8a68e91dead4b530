"""The security headers of every response."""

import mimetypes
from collections.abc import Callable, Iterable

from flask import Flask, Response

_SCRIPT_HASHES = "metricspace.script_hashes"

_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
}

# Python asks the system for these, and some Windows machines call a script "text/plain". With
# "nosniff", a browser would then refuse to run it.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

_POLICY = (
    "default-src 'self'",
    "style-src 'self' 'unsafe-inline'",  # Plotly, Mantine and the grid write styles as they draw
    "img-src 'self' data: blob:",  # figures are exported through these
    "font-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
    "script-src 'self' 'unsafe-eval'",  # Plotly's WebGL plots compile their drawing code
)


def allow_inline_scripts(server: Flask, hashes: Callable[[], Iterable[str]]) -> None:
    """Allow the pages' own inline scripts and no others. Pass Dash's `csp_hashes`."""
    server.extensions[_SCRIPT_HASHES] = hashes


def add_security_headers(server: Flask) -> None:
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    @server.after_request
    def secure(response: Response) -> Response:
        policy = "; ".join(_POLICY)
        if response.mimetype == "text/html" and _SCRIPT_HASHES in server.extensions:
            policy = " ".join([policy, *server.extensions[_SCRIPT_HASHES]()])
        response.headers.update(_HEADERS)
        response.headers.setdefault("Content-Security-Policy", policy)
        # Static files have their own caching. Data must be fresh, and must stay out of caches.
        if not response.get_etag()[0]:
            response.headers.setdefault("Cache-Control", "no-store")
        return response
