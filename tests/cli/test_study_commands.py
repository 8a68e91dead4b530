"""study run, data fetch and findings. Whole runs are in tests/study/test_runner.py."""

import json
from dataclasses import replace

import pytest

from metricspace.cli.main import main
from metricspace.study import runner
from metricspace.study.folder import bundled_folders
from metricspace.study.library import plan_fits
from metricspace.workspace.studying import studies
from metricspace.workspace.studying.retraining import retrain_and_keep
from tests.made_up import stored_labels
from tests.study.tables import graded_patients


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def three_trees(monkeypatch):
    """Cuts a study down to its first fit, and one that fails."""

    def first_fit(examples, size):
        fit = next(plan_fits(examples, size))
        return [fit, replace(fit, models=(fit.models[0] | {"leaf": 0},))]

    monkeypatch.setattr(runner, "plan_fits", first_fit)


def test_a_bundled_problem_run_here_is_a_problem_of_its_own(run, three_trees, explorer):
    shipped = explorer.catalog.problem("telescope")
    status, out, errors = run("study", "run", "--problem", "telescope", "--jobs", 1)
    assert (status, out.split(":")[0]) == (0, '"Telescope (quick run)"')
    assert "Failed: DT gini" in errors
    assert explorer.catalog.problem("telescope") == shipped
    local = explorer.catalog.problem("telescope-quick")
    assert (local.origin, local.models, local.sizes) == ("study", 3, shipped.sizes)
    assert explorer.catalog.table(local.id).models["has_predictions"].all()
    assert (stored_labels(explorer, local.id) == stored_labels(explorer, "telescope")).all()
    assert "already" in run("study", "run", "--problem", "telescope")[1]


def test_output_writes_folders_as_they_are_shipped(run, three_trees, explorer, tmp_path):
    before = explorer.catalog.problems()
    command = ["study", "run", "--problem", "telescope", "letter-o", "--jobs", 1]
    assert run(*command, "--output", tmp_path / "out")[0] == 0
    folders = bundled_folders(tmp_path / "out")
    assert [each.problem().id for each in folders] == ["letter-o", "telescope"]
    assert [(each.problem().origin, each.rows()) for each in folders] == [("bundled", None)] * 2
    assert explorer.catalog.problems() == before


def test_a_table_of_many_classes_is_studied_with_its_hierarchy(
    run, three_trees, explorer, tmp_path
):
    graded_patients().to_csv(table := tmp_path / "rows.csv", index=False)
    (tree := tmp_path / "tree.csv").write_text("child,parent\n1,mild\n2,mild\n3,grave\n12,grave\n")
    command = [
        "study",
        "run",
        "--data",
        table,
        "--target",
        "grade",
        "--hierarchy",
        tree,
        "--jobs",
        1,
    ]
    status, _, errors = run(*command, "--name", "Worst", "--positive", 12)
    assert status == 2 and "three or more classes" in errors

    assert run(*command, "--name", "Grades")[0] == 0
    data = explorer.load("grades")
    assert data.problem.rules.hierarchy == (("mild",), ("mild",), ("grave",), ("grave",))
    model = explorer.catalog.model("grades.dt-0002.temperature")
    calls, truth = data.predictions[model.id]["test"].argmax(axis=0), data.rows["test"].targets
    edges = 2 * (calls != truth) + 2 * (calls // 2 != truth // 2)
    assert model.scores["test"]["DST"] == pytest.approx(edges.mean())
    assert retrain_and_keep(explorer, model, lambda fraction, text: None) == ""


@pytest.mark.parametrize(
    ("word", "first", "count"), [("all", "adult", 7), ("all.many", "letters", 5)]
)
def test_all_means_the_problems_of_one_task(run, monkeypatch, word, first, count):
    asked = []
    monkeypatch.setattr(studies, "bundled_subject", lambda explorer, key: asked.append(key))
    monkeypatch.setattr(studies, "run_studies", lambda *arguments: [])
    assert run("study", "run", "--problem", word, first)[0] == 0
    assert (asked[0], len(asked)) == (first, count)


def test_output_never_replaces_a_folder_that_is_no_study(run, tmp_path):
    (tmp_path / "adult").mkdir()
    status, _, errors = run("study", "run", "--problem", "adult", "--output", tmp_path)
    assert status == 2 and "is not a study" in errors


def test_an_interrupted_run_says_how_to_go_on(run, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(studies, "run_study", interrupt)
    status, _, errors = run("study", "run", "--problem", "telescope")
    assert status == 130 and "same command" in errors


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("study run", "either --problem"),
        ("study run adult", "is unexpected"),
        ("study run --problem adlut", "Choose from: adult"),
        ("study run --problem all", "metricspace data fetch covertype"),
        ("study run --problem adult --target y", "need --data"),
        ("study run --problem adult --jobs 2 --scheduler tcp://127.0.0.1:1", "its own workers"),
        ("study run --data rows.csv --name Mine", "needs --target"),
        ("study run --data rows.csv --target y --name Mine", "rows.csv"),
        ("study run --data rows.csv --target y --name adult", "already a problem"),
        ("data fetch adult", "is bundled"),
        ("data fetch hospital --source nowhere.zip", "nowhere.zip cannot be read"),
    ],
)
def test_a_mistake_gets_one_message(run, arguments, cause):
    status, out, errors = run(*arguments.split())
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert cause in errors


def test_findings_print_as_json_and_as_a_table(run):
    claims = json.loads(run("findings", "--format", "json")[1])
    assert [claim["number"] for claim in claims] == list(range(1, 18))
    for claim in claims:
        met = set(claim["conditions"].values())
        assert met == {"holds": {True}, "partly": {True, False}, "fails": {False}}[claim["verdict"]]
        assert claim["figures"] and claim["claim"]
    holding = sum(claim["verdict"] == "holds" for claim in claims)
    assert f"{holding} of the 17 claims" in " ".join(run("findings")[1].split())
