"""How a request is run: on one state of the workspace, and without waiting if it prefers not to."""

from flask import Flask, jsonify, request
from flask.typing import ResponseReturnValue

from metricspace.server.context import current_explorer
from metricspace.workspace.turns import NotReady

PATIENCE_SECONDS = 0.5


class Server(Flask):
    def dispatch_request(self) -> ResponseReturnValue:
        """With "Prefer: respond-async", a request that would wait for others gets 202 and how far
        they are, and is to be sent again. assets/waiting.js does that for the pages."""
        explorer = current_explorer()
        if "respond-async" in request.headers.get("Prefer", ""):
            explorer.patience = PATIENCE_SECONDS
        try:
            with explorer.catalog.snapshot():
                return super().dispatch_request()
        except NotReady as work:
            return jsonify(text=work.text, fraction=work.fraction), 202, {"Retry-After": "1"}
