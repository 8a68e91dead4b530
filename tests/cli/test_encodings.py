"""Windows gives a command cp1252 to write to a pipe or a file, which has no Greek."""

import io
import json
import sys

import pytest

from metricspace.cli.main import app, main
from tests.made_up import noisy_models

NAME, ESCAPED = "SVM γ=0.1", r"SVM \u03b3=0.1"


@pytest.fixture
def run(monkeypatch):
    def run(*arguments):
        output = io.TextIOWrapper(io.BytesIO(), "cp1252")
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "stdout", output)
            main(list(map(str, arguments)))
        assert ended.value.code == 0
        output.seek(0)
        return output.read()

    return run


@pytest.fixture
def file(tmp_path):
    labels, models = noisy_models(200, first=0.5, second=1.5)
    rows = zip(labels.astype(int), *models.values(), strict=True)
    lines = [f"label,{NAME},forêt", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "p.csv").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "p.csv"


@pytest.mark.parametrize(
    "command",
    [
        ["score"],
        ["score", "--format", "csv"],
        ["add", "--problem", "Ω"],
        ["select"],
        ["compare", "--baseline", NAME, "--candidate", "forêt", "--metrics", "AUC"],
    ],
    ids=" ".join,
)
def test_a_letter_that_the_output_lacks_is_escaped(run, file, command):
    printed = run(command[0], file, *command[1:])
    assert ESCAPED in printed and "forêt" in printed


def test_json_keeps_the_name(run, file):
    assert json.loads(run("select", file, "--format", "json"))["model"] == NAME


def test_every_help_prints(run):
    for command in app.registered_commands:
        name = command.name or command.callback.__name__
        assert name in run(name, "--help").lower()
