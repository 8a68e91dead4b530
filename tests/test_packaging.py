import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.live_server import environment, free_port, listening

ROOT = Path(__file__).parents[1]


def assert_serves(command, tmp_path, **variables):
    port = free_port()
    env = environment(tmp_path / "workspace", port=port) | variables
    with (
        listening([sys.executable, *command], port, tmp_path / "log", env) as server,
        server.client() as client,
    ):
        assert "Choose a metric" in client.get("/_dash-layout").text
        assert client.get("/assets/shell.css").status_code == 200
        assert len(client.get("/api/v1/space").json()["metrics"]) == 10


def test_python_app_py_serves_from_any_folder(tmp_path):
    assert_serves([str(ROOT / "app.py")], tmp_path)


def test_the_wheel_holds_one_package_and_serves_from_it(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {
        "metricspace",
        "metricspace_explorer",
    }

    # The checkout is importable too, so take it off the path.
    program = (
        f"import sys; sys.path = [{str(site)!r}] + [p for p in sys.path if p != {str(ROOT)!r}]\n"
        "from metricspace.cli.main import main; main()"
    )
    assert_serves(["-c", program, "serve"], tmp_path)


@pytest.mark.parametrize("arguments", [["--help"], ["score", "scores.csv"]])
def test_the_quick_commands_import_nothing_heavy(arguments, tmp_path):
    (tmp_path / "scores.csv").write_text("label,score\n0,0.2\n1,0.7\n")
    command = [sys.executable, "-X", "importtime", "-m", "metricspace", *arguments]
    ran = subprocess.run(
        command, cwd=tmp_path, env=os.environ, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"dash", "plotly", "sklearn"}
