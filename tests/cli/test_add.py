from pathlib import Path

import pytest
from typer.testing import CliRunner

from metricspace.cli.main import app
from metricspace.errors import InputError

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"


def add(name, *options):
    return CliRunner().invoke(app, ["add", str(INPUTS / name), *options], catch_exceptions=False)


def test_a_file_is_added_with_its_description(explorer):
    described = ["--name", "Net", "--learner", "MLP", "--note", "Second try"]
    result = add("named_classes.csv", "--problem", "Donors", "--positive", "donated", *described)
    _, (model,) = explorer.catalog.added_models()
    assert (model.name, model.learner, model.note) == ("Net", "MLP", "Second try")
    assert 'Added 1 model to "Donors"' in result.stdout
    assert "0.8841" in result.stdout
    assert f"/model/{model.id}" in result.stdout
    assert "skill scaling" in result.stderr


def test_a_bad_file_makes_no_problem(explorer):
    with pytest.raises(InputError, match="line 18"):
        add("gap.csv", "--problem", "Donors")
    assert {problem.origin for problem in explorer.catalog.problems()} == {"bundled"}
    assert "Dropped 1 row" in add("gap.csv", "--problem", "Donors", "--drop-missing").stderr
