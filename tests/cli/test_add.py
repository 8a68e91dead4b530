import json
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
    assert result.stderr == ""


def test_a_bad_file_makes_no_problem(explorer):
    with pytest.raises(InputError, match="line 18"):
        add("gap.csv", "--problem", "Donors")
    assert {problem.origin for problem in explorer.catalog.problems()} == {"bundled"}
    assert "Dropped 1 row" in add("gap.csv", "--problem", "Donors", "--drop-missing").stderr


def test_weights_are_asked_about_and_settings_are_changed_later(explorer, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, list(arguments), catch_exceptions=False)

    file = tmp_path / "survey.csv"
    file.write_text("id,label,p,w,sex\n1,0,0.2,9,f\n2,1,0.6,1,m\n3,0,0.7,3,f\n4,1,0.9,1,m\n")
    with pytest.raises(InputError, match='Use them with --weight "w"'):
        run("add", str(file), "--problem", "Survey")
    run("add", str(file), "--problem", "Survey", "--ignore", "w")
    scored = run("score", str(file), "--weight", "w", "--prevalence", "0.5", "--format", "json")
    assert json.loads(scored.stdout)["models"]["p"]["ACC"] == pytest.approx(7 / 8)

    changes = ["--from", str(file), "--weight", "w", "--slice", "sex", "--prevalence", "50%"]
    assert '"sex"' in run("settings", "Survey", *changes).stdout
    assert explorer.catalog.table("survey").test["ACC"].item() == pytest.approx(7 / 8)
    run("settings", "Survey", "--weight", "none", "--prevalence", "none")
    assert explorer.catalog.table("survey").test["ACC"].item() == 3 / 4
