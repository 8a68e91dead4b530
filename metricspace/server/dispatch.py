"""Run each request on one state of the workspace, whatever others write meanwhile."""

from flask import Flask
from flask.typing import ResponseReturnValue

from metricspace.server.context import current_explorer


class Server(Flask):
    def dispatch_request(self) -> ResponseReturnValue:
        with current_explorer().catalog.snapshot():
            return super().dispatch_request()
