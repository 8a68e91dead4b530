import pandas as pd
import pytest

from metricspace.catalog.catalog import Catalog
from metricspace.errors import ConflictError
from metricspace.explorer.adding.imports import import_scores, preview_import
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.exports import score_table, to_csv
from tests.live_server import run_command

RUNS = "name,auc,cost,depth\n=deep,0.9,-3,8\nshallow,0.8,5,2\n"


@pytest.fixture
def explorer(tmp_path):
    return Explorer(Catalog(tmp_path / "workspace"))


@pytest.fixture
def file_of(tmp_path):
    def write(text):
        (tmp_path / "runs.csv").write_text(text, encoding="utf-8", newline="")
        return tmp_path / "runs.csv"

    return write


def test_a_preview_asks_and_stores_nothing(explorer, file_of):
    preview = preview_import(explorer, file_of(RUNS))
    assert [each.role for each in preview.columns] == ["name", "AUC", "unknown", "parameter"]
    assert '"cost"' in preview.refusal
    assert preview_import(explorer, file_of(RUNS), {"cost": "lower"}).refusal == ""
    assert (
        "Only one column"
        in preview_import(explorer, file_of(RUNS), {"cost": "name", "auc": "name"}).refusal
    )
    assert not explorer.catalog.workspace.exists()


def test_an_export_with_an_imported_metric_reads_back_without_questions(explorer, file_of):
    import_scores(explorer, file_of(RUNS), "first", {"cost": "lower"})
    assert not explorer.registry["cost"].higher_is_better
    export = score_table(explorer, "first", uploads=True)
    import_scores(explorer, file_of(to_csv(export)), "second")
    again = score_table(explorer, "second", uploads=True)
    assert again["name"].tolist() == ["=deep", "shallow"]
    pd.testing.assert_frame_equal(again.iloc[:, 2:], export.iloc[:, 2:])


def test_the_same_name_in_the_other_direction_is_another_metric(explorer, file_of):
    import_scores(explorer, file_of(RUNS), "first", {"cost": "lower"})
    import_scores(explorer, file_of(RUNS), "second", {"cost": "higher"})
    assert [explorer.registry[each].sign for each in ("cost", "cost_higher")] == [-1, 1]


def test_importing_again_adds_only_new_rows(explorer, file_of):
    first = import_scores(explorer, file_of("name,auc\na,0.9"), "runs")
    second = import_scores(explorer, file_of("name,auc\na,0.9\nb,0.8"), "Runs")
    assert second.models[0] == first.models[0]
    assert explorer.catalog.problem("runs").models == 2


def test_a_problem_column_makes_a_problem_of_each_value(explorer, file_of):
    text = "dataset,algorithm,auc\niris,SVM,0.9\nwine,SVM,0.8\nwine,Tree,0.7"
    imported = import_scores(explorer, file_of(text), "bench")
    problems = map(explorer.catalog.problem, imported.problems)
    assert [(each.name, each.models) for each in problems] == [
        ("bench: iris", 1),
        ("bench: wine", 2),
    ]
    assert explorer.catalog.table("bench-wine").models["learner"].tolist() == ["SVM", "Tree"]


def test_scores_cannot_join_a_problem_that_was_scored_here(explorer, file_of):
    with pytest.raises(ConflictError, match="another name"):
        import_scores(explorer, file_of("name,auc\na,0.99"), "adult")


def test_the_command_says_how_to_answer_its_question(explorer, file_of):
    command = [explorer.catalog.workspace, "import", file_of(RUNS), "--problem", "runs"]
    asked = run_command(*command)
    assert asked.returncode == 2
    assert '--column "cost=higher"' in asked.stderr
    assert 'Imported 2 models into "runs"' in run_command(*command, "--column", "cost=lower").stdout
    assert explorer.catalog.table("runs").test["cost"].tolist() == [-3, 5]
