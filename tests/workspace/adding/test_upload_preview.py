import numpy as np
import pandas as pd
import pytest

from metricspace.errors import InputError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.options import NO_OPTIONS, ReadingOptions
from metricspace.inputs.roles.corrections import corrected, with_corrections
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.adding.sample_files import sample_table
from metricspace.workspace.adding.upload_preview import likely_problems, preview_predictions
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.exports import to_csv
from metricspace.workspace.rescoring import with_threshold
from tests.made_up import add_problem, noisy_models

PETS = pd.DataFrame({"pet": ["cat", "dog"] * 3, "w": 0.5, "score": [0.9, 0.1] * 3, "other": 0.3})


@pytest.fixture
def loaded(tmp_path):
    def loaded(frame):
        (path := tmp_path / "p.csv").write_bytes(to_csv(frame).encode())
        return load_table(path)

    return loaded


@pytest.fixture
def likely(explorer, loaded):
    def likely(frame, chosen=""):
        found = likely_problems(explorer, loaded(frame), chosen, Limits())
        return found and [each.id + "?" * (not found.is_certain) for each in found.problems]

    return likely


def test_columns_are_described_while_a_question_is_open(explorer, loaded):
    preview = preview_predictions(explorer, loaded(PETS), "New", NO_OPTIONS, Limits())
    assert [column.role for column in preview.columns] == ["label", "ignore", "score", "ignore"]
    assert (preview.refusal.option, preview.classes) == ("positive", ("cat", "dog"))
    assert not explorer.catalog.workspace.exists()


def test_marking_a_column_as_a_model_keeps_the_others():
    roles = corrected({"a": "label"}, ["score"], "other", "score")
    options = with_corrections(NO_OPTIONS, corrected(roles, [], "b", "label"))
    assert (options.score, options.label) == (("score", "other"), "b")


def test_a_file_finds_its_problem(explorer, likely):
    rows = explorer.rows("letter-o").query("split == 'test'").assign(score=0.5)
    assert likely(rows[["id", "label", "score"]]) == ["letter-o"]
    assert likely(rows[["id", "score"]]) == ["letter-o?", "letter-am?"]
    assert likely(rows[["id", "score"]], chosen="letter-am") == ["letter-am"]
    assert likely(rows[["id", "score"]][1:], chosen="letter-o") == ["letter-o"]
    assert likely(rows[["id", "score"]][1:]) == []
    assert likely(PETS, chosen="letter-o") is None


def test_a_later_file_finds_the_users_problem_by_its_labels(explorer, likely):
    labels, models = noisy_models(80, first=1, second=1)
    add_problem(explorer, labels, {"first": models["first"]})
    later = pd.DataFrame({"label": labels, "score": models["second"]})
    assert likely(later) == ["churn"]
    assert likely(later[::-1]) is None


def test_the_number_of_rows_alone_chooses_no_problem(explorer, likely):
    rows = len(explorer.rows("adult").query("split == 'test'"))
    labels, models = noisy_models(rows, logreg=1, xgb=2)
    assert likely(pd.DataFrame(models)) == ["adult?"]
    ids = explorer.rows("adult").query("split == 'test'")[["id"]]
    assert likely(ids.assign(score=[np.nan, *models["xgb"][1:]])) == ["adult"]
    assert likely(pd.DataFrame(models), chosen="adult") == ["adult"]
    for truth in (labels.astype(int), np.where(labels, "fraud", "fine")):
        assert likely(pd.DataFrame({"is_fraud": truth, **models}), chosen="adult") is None


def test_the_sample_of_many_classes_finds_its_problem(explorer, loaded):
    table = loaded(sample_table(explorer, "beans.csv"))
    (beans,) = likely_problems(explorer, table, "", Limits()).problems
    preview = preview_predictions(explorer, table, beans, NO_OPTIONS, Limits())
    (accuracy,) = preview.scores.values()
    assert (beans.id, preview.multiclass) == ("beans", 7)
    assert (explorer.catalog.table("beans").test["ACC"] - accuracy).abs().min() < 1e-6


def test_the_prediction_samples_are_real_models(explorer, loaded):
    adult = explorer.catalog.problem("adult")
    one = loaded(sample_table(explorer, "adult-boosted-trees.csv"))
    (auc,) = preview_predictions(explorer, one, adult, NO_OPTIONS, Limits()).scores.values()
    assert (explorer.catalog.table("adult").test["AUC"] - auc).abs().min() < 1e-4

    own = loaded(sample_table(explorer, "gamma-rays.csv"))
    preview = preview_predictions(explorer, own, "New", NO_OPTIONS, Limits())
    assert (len(preview.scores), preview.rows) == (12, {"validation": 1000, "test": 3000})
    assert preview.notices == []


def test_the_sample_score_table_gives_back_the_studys_scores(explorer, tmp_path):
    sample = sample_table(explorer, "letter-leaderboard.csv")
    sample.to_csv(path := tmp_path / "board.csv", index=False)
    last = explorer.catalog.model(import_scores(explorer, path, "Board").models[-1])
    original = explorer.catalog.model(sample.index[-1])
    assert last.scores["test"]["MXE"] == pytest.approx(original.scores["test"]["MXE"], abs=1e-5)


def test_a_typed_threshold_must_be_within_reach_of_probabilities(explorer, loaded):
    labels, models = noisy_models(100, score=1)

    def refusal(scores, typed):
        table = loaded(pd.DataFrame({"label": labels.astype(int), "score": scores}))
        options = ReadingOptions(threshold=typed)
        return preview_predictions(explorer, table, "New", options, Limits()).refusal

    assert "the threshold is 50. For 50%, give 0.5." in str(refusal(models["score"], "50"))
    assert refusal(100 * models["score"], "50") is refusal(models["score"], "0,3") is None
    assert {ReadingOptions(threshold=each).threshold for each in ("0,3", "30%", "0.3")} == {0.3}

    add_problem(explorer, labels, models)
    with pytest.raises(InputError, match="run from 0 to 1"):
        with_threshold(explorer, explorer.catalog.problem("churn"), 50)


def test_a_labelled_file_that_fits_two_problems_is_not_said_to_lack_labels(explorer, tmp_path):
    table = pd.DataFrame({"label": [0, 1, 1, 0] * 10, "score": [0.2, 0.7, 0.4, 0.5] * 10})
    table.to_csv(path := tmp_path / "p.csv", index=False)
    for name in ("One", "Two"):
        add_predictions(explorer, path, name)
    likely = likely_problems(explorer, load_table(path), "", Limits())
    assert (len(likely.problems), likely.is_certain, likely.has_labels) == (2, False, True)
