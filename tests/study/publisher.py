"""A server on loopback that stands in for every address from which a data set is fetched."""

import io
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

from metricspace.study import fetch
from metricspace.study.datasets import DATASETS

CUT_SHORT = object()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        answer = (self.server.answers.get(self.path) or [404]).pop(0)
        if isinstance(answer, int):
            self.send_error(answer)
        elif isinstance(answer, str):
            self.send_response(302)
            self.send_header("Location", answer)
            self.end_headers()
        else:
            body, missing = (b"1,2", 99) if answer is CUT_SHORT else (answer, 0)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + missing))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def publishing(monkeypatch):
    """`answers` lists by path what to give in turn: content, a status, or a path to go to."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "_PAUSES_SECONDS", [pause / 1000 for pause in fetch._PAUSES_SECONDS])
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answers, server.asked = {}, []
        url = f"http://127.0.0.1:{server.server_port}"
        for key in ("covertype", "hospital"):
            monkeypatch.setitem(DATASETS, key, replace(DATASETS[key], url=f"{url}/{key}"))
        for key in fetch._FALLBACKS:
            monkeypatch.setitem(fetch._FALLBACKS, key, [f"{url}/{key}.zip"])
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()
