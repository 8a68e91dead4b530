"""What data/ holds."""

import hashlib
import json

import numpy as np
import pytest

from metricspace.locations import DATA_FOLDER
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.space.population import in_calibration, oriented
from metricspace.study.claims.evidence import ORIGINAL_LEARNERS
from metricspace.study.datasets import DATASETS, bundled_ids, problem_rows
from metricspace.study.folder import bundled_folders
from metricspace.study.library import LEARNERS
from metricspace.study.retrain import retrain

FOLDERS = {folder.problem().id: folder for folder in bundled_folders(DATA_FOLDER)}
# The least best test AUC, and the published best, of which much more would suggest a leak.
BEST_AUC = {
    "adult": (0.910, 0.915),
    "covertype": (0.895, 0.926),
    "letter-o": (0.997, 0.999),
    "letter-am": (0.992, 0.996),
    "hyperspectral": (0.970, 0.985),
    "telescope": (0.920, 1),
    "hospital": (0.790, 1),
}
every_problem = pytest.mark.parametrize("problem", bundled_ids())


def test_the_folder_is_small_and_as_recorded():
    assert list(FOLDERS) == [key for key in DATASETS if key in FOLDERS]
    sizes = [path.stat().st_size for path in DATA_FOLDER.rglob("*") if path.is_file()]
    assert sum(sizes) <= 60e6 and max(sizes) <= 20e6
    for folder in FOLDERS.values():
        files = folder.path.glob("*.parquet")
        found = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
        assert found == folder.manifest["sha256"]
        assert folder.rows() is None


@every_problem
def test_the_library_is_of_the_originals_size(problem):
    table = FOLDERS[problem].table()
    is_single = (table.models["origin"] == "study") & (table.models["calibration"] == "none")
    counts = table.models["learner"][is_single].value_counts()
    assert counts.sum() == FOLDERS[problem].problem().models >= 2000
    assert set(counts.index) == set(LEARNERS)
    assert counts[list(ORIGINAL_LEARNERS)].min() >= 80 and counts.max() <= 0.35 * counts.sum()
    assert len(table.models) == 3 * counts.sum() + len(TEN) + 1
    assert table.test[list(TEN)].notna().all(axis=None)
    assert table.validation[list(TEN)].notna().all(axis=None)
    least, published = BEST_AUC[problem]
    assert least <= table.test["AUC"][is_single].max() <= published + 0.01


@every_problem
def test_each_learners_best_has_its_predictions(problem):
    table = FOLDERS[problem].table()
    models = table.models
    models = models[(models["origin"] == "study") & in_calibration(models, "default")]
    merits = oriented(table.validation.loc[models.index], STANDARD.select(TEN))
    best_kept = merits[models["has_predictions"]].groupby(models["learner"]).max()
    assert best_kept.equals(merits.groupby(models["learner"]).max())


@every_problem
def test_curves_keep_the_roc_auc(problem):
    folder = FOLDERS[problem]
    for model, exact in folder.table().test["AUC"].iloc[::53].items():
        roc = folder.curves(model).roc()
        area = np.trapezoid(roc["true_positive_rate"], roc["false_positive_rate"])
        assert area == pytest.approx(exact, abs=0.002)


def scores_of(predictions, rows, split, metrics):
    labels = rows["label"][rows["split"] == split].to_numpy(bool)
    scores = np.stack([each[split] for each in predictions])
    return score_models(Rows(labels), scores, STANDARD.select(metrics), Rules()).values


@pytest.mark.parametrize("problem", [key for key in bundled_ids() if DATASETS[key].shipped])
def test_shipped_predictions_give_the_shipped_scores(problem, tmp_path):
    folder, rows = FOLDERS[problem], problem_rows(problem, tmp_path)
    table = folder.table()
    sample = table.models.index[table.models["has_predictions"]][::7]
    predictions = [folder.predictions(model) for model in sample]
    for split in ("validation", "test"):
        stored = getattr(table, split).loc[sample, list(STANDARD)].to_numpy()
        assert scores_of(predictions, rows, split, STANDARD) == pytest.approx(
            stored, abs=1e-5, nan_ok=True
        )


@pytest.mark.parametrize(
    ("problem", "learner", "wanted"),
    [
        ("adult", "DT", {"leaf": 16, "smoothing": "Laplace"}),
        ("adult", "LOGREG", {"penalty": "L2", "C": 1.0}),
        ("adult", "LOGREG", {"penalty": "L1", "C": 0.01}),
        ("telescope", "BST-DT", {"depth": 10, "steps": 45}),
        ("telescope", "GBT", {"leaves": 4, "steps": 8}),
        ("telescope", "KNN", {"distance": "plain", "K": 20}),
        ("telescope", "ANN", {"hidden": 8, "epochs": 3}),
        ("letter-am", "BAG-DT", {"trees": 4, "smoothing": "Laplace"}),
        ("letter-o", "SVM", {"gamma": 0.1, "C": 1.0}),
        ("hyperspectral", "BST-STMP", {"steps": 8}),
    ],
)
def test_cheap_models_are_trained_again_to_the_same_scores(problem, learner, wanted, tmp_path):
    folder, rows = FOLDERS[problem], problem_rows(problem, tmp_path)
    models = folder.table().models
    own = models["params"][models["learner"] == learner]
    model = folder.model(
        next(k for k, text in own.items() if wanted.items() <= json.loads(text).items())
    )
    # Processors round sums differently, which may move a row or two, but not these metrics by much.
    metrics = ["AUC", "RMS", "MAE"]
    [again] = scores_of([retrain(model, rows)], rows, "test", metrics)
    assert again == pytest.approx([model.scores["test"][metric] for metric in metrics], abs=2e-4)
