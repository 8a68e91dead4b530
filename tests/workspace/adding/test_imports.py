import pandas as pd
import pytest

from metricspace.errors import ConflictError, InputError, NotFoundError
from metricspace.inputs.formats.loading import load_table
from metricspace.problems.records import ModelDetails
from metricspace.workspace.adding.imports import described_problem, import_scores, preview_import
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.exports import score_table, to_csv
from metricspace.workspace.storage.catalog import Catalog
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
    file = file_of("name,cost,depth\na,0.5,2")
    preview = preview_import(explorer, file)
    assert [each.role for each in preview.columns] == ["name", "unknown", "parameter"]
    assert '"cost"' in preview.refusal
    assert preview_import(explorer, file, {"cost": "lower"}).refusal == ""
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


def test_validation_scores_stay_marked_as_such(explorer, file_of):
    import_scores(explorer, file_of("name,val_auc\na,0.9"), "runs")
    assert "validation scores" in explorer.catalog.problem("runs").warnings[0]


def test_the_command_says_how_to_answer_and_how_it_read(explorer, file_of):
    file = file_of("name,cost\na,-3\nb,5")
    command = [explorer.catalog.workspace, "import", file, "--problem", "runs"]
    asked = run_command(*command)
    assert asked.returncode == 2
    assert '--column "cost=ROLE"' in asked.stderr
    lines = run_command(*command, "--column", "cost=lower").stdout.splitlines()
    assert lines[0] == 'Models: 2, named by "name". Test scores: cost from "cost".'
    assert lines[-1] == 'Imported 2 models into "runs".'
    assert explorer.catalog.table("runs").test["cost"].tolist() == [-3, 5]


@pytest.fixture
def stored(explorer, file_of):
    """Makes a problem with predictions, and tells what is stored about its models."""
    text = "label,forest,net,tree\n" + "0,0.1,0.2,0.3\n1,0.9,0.6,0.4\n1,0.7,0.1,0.2\n" * 4
    add_predictions(explorer, file_of(text), "churn")

    def details():
        models = explorer.catalog.table("churn").models
        return models[["name", "learner", "params"]].to_numpy().tolist()

    return details


def test_a_table_describes_models_that_have_predictions(explorer, file_of, stored):
    scores = explorer.catalog.table("churn").test
    file = file_of("name,learner,trees,auc\nForest,RF,100,0.1\nnet,,,0.2\nsvm,SVM,,0.3")
    assert preview_import(explorer, file, problem="churn").models == 2
    imported = import_scores(explorer, file, "churn")
    assert 'no added model named "svm"' in imported.notices[0]
    assert 'unchanged: "tree"' in imported.notices[1]

    file = file_of("name,depth\nforest,3")
    assert described_problem(explorer, load_table(file)).id == "churn"
    import_scores(explorer, file, "churn")
    assert stored() == [
        ["forest", "RF", '{"trees": 100, "depth": 3}'],
        ["net", "Uploaded", "{}"],
        ["tree", "Uploaded", "{}"],
    ]
    pd.testing.assert_frame_equal(explorer.catalog.table("churn").test, scores)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,depth\nforest,1\nnet,2\nnet,3", 'line 4: an earlier row is also named "net"'),
        ("name,depth\nsvm,1", "names none of them"),
        ("name,auc\nforest,0.9", "no learner or parameter"),
    ],
)
def test_a_table_that_cannot_describe_them_changes_nothing(explorer, file_of, stored, text, cause):
    before = stored()
    with pytest.raises(InputError, match=cause):
        import_scores(explorer, file_of(text), "churn")
    assert stored() == before


def test_details_are_stored_for_all_models_or_for_none(explorer, stored):
    before, ids = stored(), [*explorer.catalog.table("churn").models.index, "churn.gone"]
    with pytest.raises(NotFoundError):
        explorer.catalog.describe_models("churn", dict.fromkeys(ids, ModelDetails("RF", {})))
    assert stored() == before
