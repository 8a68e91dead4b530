"""The manual's examples run, and its links lead somewhere."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live_server import environment, serving

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(doc):
    return re.findall(r"^```python\n(.*?)^```", doc.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served") / "workspace") as running:
        yield running


@pytest.mark.parametrize("doc", list(filter(examples, DOCS)), ids=lambda doc: doc.name)
def test_the_examples_run(doc, server, tmp_path):
    # The README quotes the notebook, whose first cell trains the models.
    cells = json.loads((ROOT / "docs" / "notebook.ipynb").read_text(encoding="utf-8"))["cells"]
    setup = ["".join(cells[1]["source"])] if doc == ROOT / "README.md" else []
    program = "\n".join([*setup, *examples(doc)]).replace("http://localhost:8050", server.url)
    (tmp_path / "example.py").write_text(program, encoding="utf-8")
    env = environment(tmp_path / "workspace") | {"PYTHONPATH": str(ROOT)}
    ran = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: str(doc.relative_to(ROOT)))
def test_every_link_has_its_target(doc):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", doc.read_text(encoding="utf-8")
    ):
        target = doc.parent / path if path else doc
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
