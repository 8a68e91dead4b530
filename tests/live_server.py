"""Real server processes on loopback, for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

WAITRESS = [sys.executable, "-m", "metricspace", "serve"]
GUNICORN = [sys.executable, "-m", "gunicorn", "-c", "python:metricspace.server.gunicorn_config"]


@dataclass(frozen=True)
class LiveServer:
    process: subprocess.Popen
    url: str
    log: Path

    def client(self, **options):
        return httpx.Client(base_url=self.url, timeout=120, trust_env=False, **options)

    def kill(self):
        _kill(self.process)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s in vain.")
        time.sleep(0.02)


def environment(workspace, **settings):
    """This process's environment, with these settings of ours and no others."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("METRICSPACE_")}
    ours = {"workspace": workspace, **settings}
    return inherited | {f"METRICSPACE_{name.upper()}": str(value) for name, value in ours.items()}


def run_command(workspace, *arguments, **settings):
    return subprocess.run(
        [sys.executable, "-m", "metricspace", *map(str, arguments)],
        env=environment(workspace, **settings),
        capture_output=True,
        text=True,
        timeout=120,
    )


@contextmanager
def listening(command, port, log, env=None):
    """Run a program from when it accepts connections until the block ends."""
    with log.open("a") as output:
        process = subprocess.Popen(
            command, env=env, cwd=log.parent, stdout=output, stderr=output, start_new_session=True
        )

    def accepts():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(accepts)
        yield LiveServer(process, f"http://127.0.0.1:{port}", log)
    finally:
        _kill(process)


@contextmanager
def serving(workspace, command=WAITRESS, **settings):
    port = free_port()
    env = environment(workspace, port=port, **settings)
    with listening(command, port, workspace.with_suffix(".log"), env) as server:
        with server.client() as client:
            client.get("/healthz").raise_for_status()
        yield server


def _kill(process):
    """SIGKILL for the process and its workers, which get no chance to tidy up."""
    if process.poll() is not None:
        return
    workers = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda worker=worker: worker.status() == psutil.STATUS_ZOMBIE)
