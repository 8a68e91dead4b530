import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder
from nbclient import NotebookClient

import metricspace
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


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the wheel installed in it."""
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_notebook_runs_in_a_kernel_on_the_wheel_and_stores_nothing(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    for name in ("JUPYTER_DATA_DIR", "IPYTHONDIR"):  # or a user's own kernel might be started
        monkeypatch.setenv(name, str(tmp_path / name))
    notebook = nbformat.read(ROOT / "docs" / "notebook.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("metricspace.__file__"))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    scores, figure, comparison, diagnosis, latex, _, deployed, where = (
        cell.outputs[-1] for cell in notebook.cells if cell.get("outputs")
    )
    assert str(site) in where.data["text/plain"]
    assert "12 models on 3,000 test rows" in scores.data["text/html"]
    assert len(figure.data["application/vnd.plotly.v1+json"]["layout"]["annotations"]) == 10
    assert "“boosting”" in comparison.data["text/html"]
    assert "is overconfident" in diagnosis.data["text/html"]
    assert latex.text.count("scriptsize") == 12 * 3
    assert float(deployed.text.split()[-1]) >= 0.9
    assert not (tmp_path / "workspace").exists()


def test_the_citation_names_this_version():
    assert f"\nversion: {metricspace.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_wheel_holds_one_package_and_serves_from_it(site, tmp_path):
    assert (site / "metricspace" / "py.typed").exists()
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
