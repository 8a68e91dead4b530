import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from metricspace.errors import (
    ConflictError,
    DataMissingError,
    ForbiddenError,
    InputError,
    StorageError,
)
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import OtherProblemError, Question
from metricspace.workspace.adding import uploads
from metricspace.workspace.adding.holdings import all_predictions
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.downloads import prediction_rows, split_rows
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.exports import to_csv
from metricspace.workspace.storage.catalog import Catalog
from tests.made_up import noisy_models

BUNDLED = "telescope"  # its features are fractions, some within 0 to 1


@pytest.fixture
def add(explorer, tmp_path):
    def add(table, problem, *, index=False, name=None, **options):
        path = tmp_path / "my model.csv"
        table.to_csv(path, index=index)
        return uploads.add_predictions(
            explorer, path, problem, ReadingOptions(**options), name=name
        )

    return add


@pytest.fixture
def rows(explorer):
    """Every row of the bundled problem, with a model's score."""
    rows = explorer.rows(BUNDLED)
    return rows.assign(mine=(1 - rows["alpha"] / 90).round(6))


@pytest.fixture
def test_rows(rows):
    return rows[rows["split"] == "test"].drop(columns="split").reset_index(drop=True)


@pytest.fixture
def own():
    labels, models = noisy_models(200, forest=0.5, net=1.5)
    ids = [f"case {number}" for number in range(200)]
    return pd.DataFrame({"id": ids, "label": labels.astype(int), **models})


def stored(explorer, added, split="test"):
    return explorer.catalog.predictions(added.models[0])[split].tolist()


@pytest.mark.parametrize(
    "form",
    [
        lambda rows: rows[["id", "mine"]].sample(frac=1, random_state=0),
        lambda rows: rows,
        lambda rows: rows.drop(columns="label"),
        lambda rows: rows[["mine"]],
        lambda rows: rows[["id", "mine"]].astype({"id": float}),
        lambda rows: rows[["id", "mine"]].rename(columns={"mine": "target"}),
    ],
    ids=["shuffled", "whole download", "features", "position", "float ids", "kaggle"],
)
def test_predictions_on_a_bundled_problem(explorer, add, test_rows, form):
    added = add(form(test_rows), BUNDLED)
    assert stored(explorer, added) == test_rows["mine"].tolist()
    auc = explorer.catalog.model(added.models[0]).scores["test"]["AUC"]
    assert auc == pytest.approx(roc_auc_score(test_rows["label"], test_rows["mine"]))
    assert not any("not used" in notice for notice in added.notices)


def test_validation_rows_may_come_too_and_training_rows_are_left_out(explorer, add, rows):
    added = add(rows[["id", "mine"]][::-1], BUNDLED)
    wanted = rows.loc[rows["split"] == "validation", "mine"]
    assert stored(explorer, added, "validation") == wanted.tolist()
    assert added.notices == ["Left out 4,000 training rows."]


def test_a_shuffled_index_is_never_taken_for_the_right_order(explorer, add, test_rows):
    shuffled = test_rows.sample(frac=1, random_state=0)
    with pytest.raises(InputError, match="reordered"):
        add(shuffled[["mine"]], BUNDLED, index=True)
    by_id = shuffled.set_index("id").rename_axis(None)[["mine"]]
    assert stored(explorer, add(by_id, BUNDLED, index=True)) == test_rows["mine"].tolist()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda rows: rows.drop([1, 2]), 'missing 2 of the 14,020 test ids.*"5002" and "5003"'),
        (lambda rows: rows.replace({"id": {"5003": "x"}}), 'line 4: 1 id unknown.*"x".*"5003"'),
        (lambda rows: rows.replace({"id": {"5003": "5001"}}), 'line 4: ids are repeated: "5001"'),
        (lambda rows: rows.drop(columns="id")[1:], "14,019 rows where.*14,020 test rows"),
        (lambda rows: pd.concat([rows, rows[:1].assign(id="4001")]), "999 of the 1,000 validation"),
        (
            lambda rows: rows.assign(label=rows["label"] ^ (rows.index == 7)),
            'line 9: the label of id "5008" does not match',
        ),
        (lambda rows: rows.assign(label=1 - rows["label"]), "every label is the opposite"),
    ],
)
def test_a_file_that_does_not_fit_stores_nothing(explorer, add, test_rows, spoil, words):
    before = explorer.catalog.version()
    with pytest.raises(InputError, match=words):
        add(spoil(test_rows[["id", "label", "mine"]]), BUNDLED)
    assert explorer.catalog.version() == before


@pytest.mark.parametrize("classes", [(0, 1), ("fine", "fraud")])
@pytest.mark.parametrize("columns", [[], ["id"]])
def test_a_file_with_other_labels_joins_no_problem(add, test_rows, classes, columns):
    labels, models = noisy_models(len(test_rows), logreg=1, xgb=2)
    mine = test_rows[columns].assign(is_fraud=np.take(classes, labels.astype(int)), **models)
    with pytest.raises(OtherProblemError, match='"is_fraud" looks like the file') as asked:
        add(mine, BUNDLED)
    assert asked.value.otherwise == ("ignore", "is_fraud")
    assert (
        "not significantly different from chance"
        in add(mine, BUNDLED, ignore="is_fraud").notices[-1]
    )


def test_columns_that_are_no_other_labels_are_no_obstacle(explorer, add, test_rows):
    mine = test_rows[["id", "mine"]]
    for column in (test_rows["label"], mine["mine"] > 0.7, mine.index % 2):
        assert stored(explorer, add(mine.assign(flag=column), BUNDLED)) == mine["mine"].tolist()


def test_rows_that_the_problem_needs_are_not_offered_for_dropping(add, rows):
    def with_gap(split):
        return rows[["id"]].assign(p=rows["mine"].mask(rows["split"].eq(split).cumsum() == 1))

    with pytest.raises(InputError, match="Correct the file") as refusal:
        add(with_gap("test"), BUNDLED)
    assert not isinstance(refusal.value, Question)
    with pytest.raises(Question, match="--drop-missing"):
        add(with_gap("train"), BUNDLED)


def test_later_files_join_by_an_id_of_any_name(explorer, add, own):
    own = own.rename(columns={"id": "PassengerId"})
    add(own.drop(columns="net"), "Titanic")
    for name in ("PassengerId", "ticket"):
        later = add(own[["PassengerId", "net"]][::-1].set_axis([name, "net"], axis=1), "Titanic")
        assert stored(explorer, later) == own["net"].tolist()
        assert later.how_read.endswith(f'Rows: matched to "Titanic" by "{name}".')


def test_a_bundled_problem_that_is_not_fetched_says_so(add, test_rows):
    with pytest.raises(DataMissingError):
        add(test_rows[["id", "mine"]], "covertype")


def test_a_new_problem_keeps_its_rules_splits_folds_and_groups(explorer, add, own):
    own = own.assign(split=["valid"] * 50 + ["test"] * 150, fold=list("ab") * 100, weight=0.5)
    own["patient"] = own.index // 4
    added = add(own, "Churn 2025", group="patient", threshold=0.2, top=0.1)
    problem = explorer.catalog.problem(added.problem)
    assert (problem.name, problem.models) == ("Churn 2025", 2)
    assert (problem.rules.threshold, problem.rules.top) == (0.2, 0.1)
    assert problem.sizes["test"].positives == own["label"][50:].sum()
    assert explorer.rows(problem.id)[["fold", "group"]].nunique().tolist() == [2, 50]
    accuracy = ((own["forest"] >= 0.2) == own["label"])[50:].mean()
    assert explorer.catalog.model(added.models[0]).scores["test"]["ACC"] == pytest.approx(accuracy)


def test_later_files_join_by_id_or_by_position(explorer, add, own):
    first = add(own[["id", "label", "forest"]], "Churn")
    by_id = add(own[["id", "net"]][::-1], "churn")
    by_position = add(own[["label", "net"]], "Churn", name="again")
    assert first.problem == by_id.problem == by_position.problem
    assert stored(explorer, by_id) == stored(explorer, by_position) == own["net"].tolist()
    assert "by position" in by_position.notices[0]


def test_ids_are_no_obstacle_where_the_first_file_had_none(explorer, add, own):
    add(own[["label", "forest"]], "Churn")
    assert stored(explorer, add(own[["id", "label", "net"]], "Churn")) == own["net"].tolist()


def test_ids_that_start_again_in_each_split(explorer, add, own):
    own = own.assign(id=[*range(100)] * 2, split=["validation"] * 100 + ["test"] * 100)
    add(own.drop(columns="net"), "Churn")
    later = add(own[["id", "split", "net"]][::-1], "Churn")
    assert stored(explorer, later) == own["net"][100:].tolist()


def test_a_later_file_inherits_the_positive_class(explorer, add, own):
    own = own.assign(status=own.pop("label").map({1: "left", 0: "stayed"}))
    add(own.drop(columns="net"), "Churn", positive="left")
    assert len(add(own.drop(columns="forest"), "Churn").models) == 1
    with pytest.raises(OtherProblemError, match="does not match"):
        add(own[["status", "net"]][::-1], "Churn")


def test_other_labels_are_offered_a_new_problem(add, own):
    add(own, "Churn")
    with pytest.raises(Question, match="new problem") as asked:
        add(own.assign(label=own["label"].to_numpy()[::-1]), "Churn")
    assert (asked.value.option, asked.value.status) == ("problem", 409)


def test_a_problems_threshold_cannot_be_changed_by_a_later_file(add, own):
    add(own, "Churn")
    with pytest.raises(ConflictError, match=r"threshold 0\.5"):
        add(own, "Churn", threshold=0.3)


def test_names(explorer, add, own):
    def names(*arguments, **options):
        return [explorer.catalog.model(each).name for each in add(*arguments, **options).models]

    single = own[["label", "net"]].rename(columns={"net": "score"})
    assert names(own, "Churn") == ["forest", "net"]
    assert names(own, "Churn", name="v2") == ["v2: forest", "v2: net"]
    assert names(single, "Churn") == ["my model"]
    assert names(single, "Churn", name="<b>Net</b>") == ["<b>Net</b>"]


def test_the_same_file_twice_makes_one_model(explorer, add, own):
    assert add(own, "Churn").models == add(own, "Churn").models
    assert explorer.catalog.problem("Churn").models == 2


def test_a_problem_made_meanwhile_by_another_worker_is_joined(explorer, add, own, monkeypatch):
    first = add(own, "Churn")
    answers = [explorer.catalog.problem("Churn"), None]
    monkeypatch.setattr(uploads, "find_problem", lambda *_: answers.pop())
    late = add(own[["id", "label", "net"]][::-1], "Churn", name="late")
    assert late.problem == first.problem
    assert stored(explorer, late) == own["net"].tolist()


def test_downloads_read_back_unchanged(explorer, add, own, tmp_path):
    own = own.assign(id="=" + own["id"], split=["validation", "test"] * 100, group=own.index // 4)
    first = add(own.rename(columns={"net": "-net"}), "Churn")
    path = tmp_path / "download.csv"

    path.write_text(to_csv(prediction_rows(explorer, first.models[0])), newline="")
    assert (
        uploads.add_predictions(explorer, path, "Churn", name="forest").models == first.models[:1]
    )

    path.write_text("".join(all_predictions(explorer, first.problem)), newline="")
    assert uploads.add_predictions(explorer, path, "Churn").models == first.models
    copy = uploads.add_predictions(explorer, path, "Copy")
    assert split_rows(explorer, copy.problem, "test").equals(
        split_rows(explorer, first.problem, "test")
    )


def test_progress_is_reported(explorer, own, tmp_path):
    own.to_parquet(path := tmp_path / "p.parquet")
    fractions = []
    uploads.add_predictions(explorer, path, "Churn", report=lambda f, _: fractions.append(f))
    assert len(fractions) > 3
    assert (np.diff(fractions) > 0).all()


def test_read_only(own, tmp_path):
    own.to_csv(path := tmp_path / "p.csv")
    with pytest.raises(ForbiddenError):
        uploads.add_predictions(Explorer(Catalog(tmp_path / "w", read_only=True)), path, "Churn")


def test_a_damaged_model_is_named_before_a_problems_download_starts(explorer, add, own):
    added = add(own[["label", "net"]], "Churn")
    for file in (explorer.catalog.workspace / "files").iterdir():
        file.write_bytes(b"damaged")
    with pytest.raises(StorageError, match='"net" are damaged'):
        all_predictions(explorer, added.problem)


def test_a_later_file_does_not_ask_about_weights_again(explorer, add):
    labels, models = noisy_models(200, first=1, second=2)
    table = pd.DataFrame({"label": labels, "score": models["first"], "weight": 1 + labels})
    add(table, "Churn", ignore="weight")
    added = add(table.assign(score=models["second"]), "Churn")
    assert 'The column "weight" was not used.' in added.notices


def test_a_retrained_model_gets_a_version_and_a_resent_one_does_not(explorer, add):
    labels, models = noisy_models(200, first=1, second=2, third=3)
    for each in ("first", "second", "second", "third", "first"):
        add(pd.DataFrame({"label": labels, "xgb": models[each]}), "Churn")
    assert sorted(explorer.catalog.table("churn").models["name"]) == ["xgb", "xgb v2", "xgb v3"]


@pytest.mark.parametrize("columns", [["id", "score"], ["score"]])
def test_new_rows_that_are_only_numbered_alike_are_asked_about(add, columns):
    labels, models = noisy_models(300, first=1, second=1)
    table = pd.DataFrame({"id": range(300), "label": labels, "score": models["first"]})
    add(table, "Churn")
    add(table.assign(score=models["second"])[columns], "Churn")
    next_week = table.assign(score=models["second"][::-1])[columns]
    with pytest.raises(Question, match="--same-rows"):
        add(next_week, "Churn")
    assert len(add(next_week, "Churn", same_rows=True).models) == 1


def test_failed_answers_are_wrong_against_the_problems_labels(explorer, add):
    truth = np.resize(["ham", "spam", "spam"], 60)
    add(pd.DataFrame({"label": truth, "pred": truth[::-1]}), "Mail", positive="spam")
    answers = np.where(np.arange(60) < 15, "I cannot say", truth)
    (model,) = add(pd.DataFrame({"llm_pred": answers}), "Mail").models
    assert explorer.catalog.model(model).scores["test"]["ACC"] == 0.75


def test_a_threshold_on_points_does_not_cut_their_calibrated_version(explorer, add):
    labels, models = noisy_models(400, only=1)
    points = pd.DataFrame({"label": labels, "score": 100 * models["only"]})
    (raw,) = add(points, "Points", threshold=40).models
    calibrated = add_calibrated(explorer, raw, "platt")
    for model, threshold in ((raw, 40), (calibrated, 0.5)):
        called = explorer.catalog.predictions(model)["test"] >= threshold
        assert explorer.catalog.model(model).scores["test"]["ACC"] == (called == labels).mean()
