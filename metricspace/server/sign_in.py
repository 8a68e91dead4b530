"""The routes that exchange a token for a session cookie, and that drop the cookie."""

import re

from flask import Flask, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from metricspace.errors import BusyError
from metricspace.server.access import SIGN_IN_ENDPOINT
from metricspace.server.context import app_url
from metricspace.server.keyring import Keyring
from metricspace.server.settings import Settings

SESSION_SECONDS = 30 * 24 * 3600


def add_sign_in(server: Flask, settings: Settings, keyring: Keyring) -> None:
    @server.route("/sign-in", methods=["GET", "POST"], endpoint=SIGN_IN_ENDPOINT)
    def sign_in() -> ResponseReturnValue:
        path = _within_app(request.values.get("next", ""))
        token = request.values.get("token", "").strip()
        response = redirect(app_url(path), 303)
        if not settings.needs_token:
            return response
        if not token:
            return _form(path)
        try:
            session = keyring.sign_in(token, request.remote_addr or "")
        except BusyError as error:
            return _form(path, str(error)), error.status
        if session is None:
            return _form(path, "That token is wrong, or has been revoked."), 401
        g.user, cookie = session
        response.set_cookie(
            keyring.cookie_name,
            cookie,
            max_age=SESSION_SECONDS,
            path=settings.url_prefix,
            secure=request.is_secure or request.headers.get("X-Forwarded-Proto") == "https",
            httponly=True,
            samesite="Lax",
        )
        return response

    @server.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        response = redirect(app_url("/sign-in"), 303)
        response.delete_cookie(keyring.cookie_name, path=settings.url_prefix)
        return response


def _form(path: str, error: str = "") -> str:
    return render_template("sign_in.html", next=path, error=error)


def _within_app(target: str) -> str:
    """Give `target` if it is a plain path, else the first page.

    Browsers read a backslash as a slash and drop control characters, so neither may appear.
    """
    plain = re.fullmatch(r"(/[\w-][\w.-]*)*/?(\?[^\\\x00-\x1f\x7f]*)?", target)
    return target if plain else "/"
