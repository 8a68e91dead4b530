import numpy as np
import pytest

from metricspace.errors import DataMissingError, NotFoundError
from metricspace.metrics.rows import NOT_FEATURES
from metricspace.study.datasets import DATASETS, has_rows, problem_rows, stored_split


@pytest.mark.parametrize(
    ("problem", "test_rows", "rate", "features"),
    [
        ("adult", 20_000, 0.24, 14),
        ("letter-o", 15_000, 0.038, 16),
        ("letter-am", 15_000, 0.50, 16),
        ("hyperspectral", 5_249, 0.24, 200),
        ("telescope", 14_020, 0.65, 10),
    ],
)
def test_shipped_problems_have_their_published_shape(problem, test_rows, rate, features, tmp_path):
    rows = problem_rows(problem, tmp_path)
    assert list(rows["split"]) == ["train"] * 4000 + ["validation"] * 1000 + ["test"] * test_rows
    assert rows["label"].mean() == pytest.approx(rate, abs=0.006)
    assert [*rows.columns[:2], rows.columns[-1]] == ["id", "split", "label"]
    assert rows.shape[1] == features + 3
    assert rows["id"].is_unique
    # The telescope's file is sorted by class, so its row numbers would give the label away.
    assert abs(np.corrcoef(rows["id"].astype(int), rows["label"])[0, 1]) < 0.03


@pytest.mark.parametrize(
    ("problem", "sizes", "classes", "features"),
    [
        ("letters", [4000, 1000, 15_000], 26, 16),
        ("crops", [4000, 1000, 5249], 16, 200),
        ("beans", [4000, 1000, 8543], 7, 16),
        ("satellite", [3000, 1000, 2435], 6, 36),
        ("frogs", [3075, 1638, 2482], 10, 22),
    ],
)
def test_every_class_is_in_every_split(problem, sizes, classes, features, tmp_path):
    rows = problem_rows(problem, tmp_path)
    labels = rows.groupby("split", sort=False)["label"]
    assert (labels.size().tolist(), labels.nunique().tolist()) == (sizes, [classes] * 3)
    assert len(DATASETS[problem].problem().classes) == classes
    assert len(rows.columns.difference(NOT_FEATURES)) == features


def test_frogs_keep_their_recordings_and_their_taxonomy(tmp_path):
    rows, frogs = problem_rows("frogs", tmp_path), DATASETS["frogs"].problem()
    assert rows.groupby("group")["split"].nunique().tolist() == [1] * 60
    cordobae = frogs.classes.index("HypsiboasCordobae")
    assert (rows["label"] == cordobae).sum() == 1121
    assert frogs.rules.hierarchy[cordobae] == ("Hylidae", "Hypsiboas")


@pytest.mark.parametrize("problem", DATASETS)
def test_no_row_is_in_two_splits(problem):
    split = stored_split(problem)
    assert split.shape[1] == 2
    assert split.iloc[:, 1].is_unique


def test_rows_that_are_not_shipped_say_how_to_get_them(tmp_path):
    assert not has_rows("hospital", tmp_path)
    with pytest.raises(DataMissingError, match="metricspace data fetch hospital"):
        problem_rows("hospital", tmp_path)
    (tmp_path / "hospital.parquet").write_text("damaged")
    with pytest.raises(DataMissingError):
        problem_rows("hospital", tmp_path)


def test_an_unknown_problem_lists_the_known_ones(tmp_path):
    with pytest.raises(NotFoundError, match="adult, covertype"):
        problem_rows("../adult", tmp_path)
