"""Turn exceptions into responses: a small page for a browser, {"error": message} for a program."""

from flask import Flask, Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, RequestEntityTooLarge

from metricspace.disk import is_disk_full
from metricspace.errors import MetricSpaceError, StorageError
from metricspace.server.keyring import FAILURE_SECONDS
from metricspace.server.settings import Settings
from metricspace.workspace.failures import user_message


def wants_page() -> bool:
    """Whether the request is a browser navigation, as opposed to a call from a script."""
    for_programs = request.path.startswith(("/api/", "/_dash"))
    accepts_html = "text/html" in request.headers.get("Accept", "")
    return request.method in ("GET", "HEAD") and accepts_html and not for_programs


def too_large_message(settings: Settings) -> str:
    return (
        f"The request is too large. An upload may have {settings.max_upload_mb:g} MB "
        "(METRICSPACE_MAX_UPLOAD_MB). Gzip or Parquet would make the file smaller."
    )


def answer_failures(server: Flask, settings: Settings) -> None:
    @server.errorhandler(Exception)
    def refuse(error: Exception) -> Response:
        if isinstance(error, RequestEntityTooLarge):
            return _refusal(too_large_message(settings), 413)
        if isinstance(error, HTTPException):
            response = _refusal(error.description or error.name, error.code or 500)
            if isinstance(error, MethodNotAllowed):
                response.allow.update(error.valid_methods or ())
            return response
        if isinstance(error, MetricSpaceError):
            return _refusal(str(error), error.status)
        return _refusal(user_message(error), StorageError.status if is_disk_full(error) else 500)


def _refusal(message: str, status: int) -> Response:
    body = render_template("error.html", error=message) if wants_page() else jsonify(error=message)
    response = make_response(body, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status == 429:
        response.headers["Retry-After"] = str(FAILURE_SECONDS)
    return response
