"""serve, token, backup and restore, as far as they can be tried without a running server."""

import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from metricspace.cli.main import main
from metricspace.workspace.storage.catalog import Catalog
from tests.live_server import GUNICORN, WAITRESS, environment, free_port, run_command
from tests.workspace.storage.examples import CHURN, ROWS, upload


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("METRICSPACE_WORKSPACE", str(tmp_path / "workspace"))

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run


def test_tokens_are_made_listed_and_revoked_by_name(run):
    status, token, _ = run("token", "create", "guest", "--view-only")
    assert status == 0 and len(token.split()) == 1
    assert run("token", "create", "Guest") == (2, "", 'The name "Guest" is taken.\n')
    assert run("token", "create", "two\nlines")[0] == 2
    assert run("token", "list")[1].startswith("guest  view only")
    assert [run("token", "revoke", "guest")[0] for _ in range(2)] == [0, 2]


def test_the_workspace_option_goes_before_or_after_the_command(run, tmp_path):
    first, second, backup = tmp_path / "first", tmp_path / "second", tmp_path / "backup.zip"
    Catalog(first).add_models(CHURN, [upload()], rows=ROWS)
    saved = run("--workspace", first, "backup", backup)
    assert saved == (0, f"Saved 1 added problem and 1 added model in {backup}.\n", "")
    assert run("restore", backup, "--workspace", second)[0] == 0
    assert Catalog(second).problem("churn").models == 1
    status, _, message = run("restore", backup, "--workspace", second)
    assert status == 2 and "--force" in message


def test_a_port_in_use_gets_a_plain_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run_command(tmp_path, "serve", "--port", port)
    assert result.returncode == 2
    assert result.stderr.startswith(f"Port {port} is in use") and result.stderr.count("\n") == 1


@pytest.mark.parametrize("command", [WAITRESS, GUNICORN], ids=["waitress", "gunicorn"])
def test_a_workspace_from_a_newer_version_is_refused_untouched(tmp_path, command):
    Catalog(tmp_path).add_models(CHURN, [upload()], rows=ROWS)
    (tmp_path / "files" / "of-a-kind-we-do-not-know").write_text("precious")
    with closing(sqlite3.connect(tmp_path / "catalog.sqlite")) as db:
        db.execute("PRAGMA user_version = 999")

    def content():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = content()
    env = environment(tmp_path, port=free_port(), proxies=1)
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert "newer Metric Space" in result.stderr and "Traceback" not in result.stderr
    assert content() == before
