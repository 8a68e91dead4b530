"""The use cases behind a model's report: diagnosis, standings, behaviour and recalibration."""

import re

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_auc_score

from metricspace.analyses import behaviour, diagnosis, placement
from metricspace.analyses.diagnosis import DiagnosisParams
from metricspace.analyses.diagnosis_text import diagnose
from metricspace.analyses.placement import PlacementParams
from metricspace.analyses.recalibration import family_map, recalibration
from metricspace.analyses.standings import best_rival, standings
from metricspace.errors import ForbiddenError, UnavailableError
from metricspace.tasks.calibration import logit, sigmoid
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.made_up import add_problem, noisy_models

LABELS, MODELS = noisy_models(4000, true=0)
TRUE = MODELS["true"]
OVERCONFIDENT = sigmoid(3 * logit(TRUE))


def lone(explorer, scores, labels=LABELS, **options):
    return add_problem(explorer, labels, {"mine": scores}, **options)[0]


def loaded(explorer, model):
    data = explorer.scope_of(model).data
    return data, data.model(model)


def scoped(explorer, model):
    return explorer.scope_of(model), loaded(explorer, model)[1]


def bits(labels, scores):
    return log_loss(labels, scores) / np.log(2)


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        (OVERCONFIDENT, "It is overconfident.*; Platt scaling would cut log loss"),
        (sigmoid(logit(TRUE) / 3), "It is underconfident.*; Platt scaling would cut log loss"),
        (sigmoid(logit(TRUE) + 1.5), "It expects too many positives; Platt"),
        (sigmoid(logit(TRUE) - 1.5), "It expects too few positives; Platt"),
        (TRUE, r"No significant miscalibration \(slope \S+, 95% CI 0.9\d to 1.\d\d\)"),
        (logit(TRUE), "not probabilities; Platt scaling would calibrate them"),
        (1.0 * (TRUE > 0.5), "Its scores are only 0 and 1, not probabilities"),
        (1 - TRUE, "^ROC AUC 0.1.., worse than chance"),
        (np.random.default_rng(1).permutation(TRUE), "not significantly better than chance"),
    ],
)
def test_the_diagnosis_names_the_fault_that_was_put_in(explorer, scores, words):
    assert re.search(words, diagnose(*scoped(explorer, lone(explorer, scores))).headline)


def test_isotonic_regression_is_recommended_where_no_sigmoid_fits(explorer):
    scores = np.interp(TRUE, [0, 0.05, 0.45, 0.55, 0.95, 1], [0, 0.49, 0.4901, 0.5, 0.501, 1])
    found = recalibration(*loaded(explorer, lone(explorer, scores, validation=2000)))
    assert found.recommended.calibration == "isotonic"


def test_luck_seldom_earns_a_calibrated_model_a_recommendation(explorer):
    recommended = 0
    for seed in range(20):
        labels, models = noisy_models(200, seed, true=0)
        model = lone(explorer, models["true"], labels, name=f"Draw {seed}")
        recommended += recalibration(*loaded(explorer, model)).recommended is not None
    assert recommended <= 1


def test_nothing_is_recommended_that_helps_only_on_the_rows_it_was_fitted_to(explorer):
    scores = np.where(np.arange(4000) < 1000, OVERCONFIDENT, TRUE)
    found = recalibration(*loaded(explorer, lone(explorer, scores, validation=1000)))
    assert found.recommended is None


def test_a_version_is_fitted_on_validation_rows_and_scores_as_promised(explorer):
    model = lone(explorer, OVERCONFIDENT, validation=1000)
    promised = recalibration(*loaded(explorer, model)).versions[1]
    added = explorer.catalog.model(add_calibrated(explorer, model, "isotonic"))

    fit = IsotonicRegression(out_of_bounds="clip").fit(OVERCONFIDENT[:1000], LABELS[:1000])
    stored = explorer.catalog.predictions(added.id)["test"]
    assert stored == pytest.approx(fit.predict(OVERCONFIDENT[1000:]), abs=1e-6)
    assert promised.loss == pytest.approx(bits(LABELS[1000:], stored.astype(float)))
    assert promised.loss == added.scores["test"]["MXE"]
    assert (added.name, added.parent) == ("mine + isotonic", model)
    assert add_calibrated(explorer, model, "isotonic") == added.id

    found, moves = family_map(explorer.scope_of(model), model)
    assert moves == [(model, added.id)]
    assert set(found.models.index[found.models["starred"]]) == {model, added.id}


def test_cross_fitting_never_lets_a_group_see_its_own_labels(explorer):
    random = np.random.default_rng(0)
    labels, scores = (np.repeat(each, 10) for each in (np.arange(20) % 2 == 0, random.random(20)))
    model = lone(explorer, scores, labels, group=np.arange(200) // 10)
    found = recalibration(*loaded(explorer, model))
    assert found.cross_fitted
    assert bits(labels, IsotonicRegression().fit_transform(scores, labels)) < 1
    assert found.versions[1].loss > 1


def test_too_few_rows_or_no_right_to_write_refuse_a_version(explorer):
    model = lone(explorer, np.array([0.2, 0.7, 0.3]), np.array([False, True, False]))
    with pytest.raises(UnavailableError, match="two rows"):
        add_calibrated(explorer, model, "platt")
    assert diagnose(*scoped(explorer, model)).headline.startswith("ROC AUC 1.000")
    with pytest.raises(ForbiddenError):
        add_calibrated(
            Explorer(Catalog(explorer.catalog.workspace, read_only=True)), model, "platt"
        )


def test_facts_and_folds_agree_with_plain_arithmetic(explorer):
    folds = np.arange(4000) % 4
    model = lone(explorer, OVERCONFIDENT, fold=folds)
    found, top = behaviour.facts(*loaded(explorer, model)), LABELS[np.argsort(-TRUE)[:1000]]
    assert (found.size.rows, found.size.positives) == (4000, LABELS.sum())
    assert found.top_precision == pytest.approx(top.mean())
    assert found.top_recall == pytest.approx(top.sum() / LABELS.sum())
    assert found.observed_over_expected == pytest.approx(LABELS.sum() / OVERCONFIDENT.sum())
    assert found.slope == pytest.approx(1 / 3, abs=0.02)

    auc = diagnosis.run(explorer.scope_of(model), DiagnosisParams(model=model)).intervals.table.loc[
        "AUC"
    ]
    by_fold = [roc_auc_score(LABELS[folds == fold], TRUE[folds == fold]) for fold in range(4)]
    assert (auc["fold_low"], auc["fold_high"]) == pytest.approx((min(by_fold), max(by_fold)))
    assert auc["low"] < roc_auc_score(LABELS, TRUE) < auc["high"]


def test_a_lone_model_is_compared_with_the_constant_model_only(explorer):
    model = lone(explorer, TRUE)
    found = standings(*scoped(explorer, model))
    assert (found.others, found.spreads, best_rival(explorer.load("churn"), model)) == (0, {}, None)
    assert found.table.at["AUC", "scaled"] == pytest.approx(2 * roc_auc_score(LABELS, TRUE) - 1)
    assert found.table.at["MXE", "constant"] == pytest.approx(bits(LABELS, [LABELS.mean()] * 4000))
    assert "models" not in diagnose(*scoped(explorer, model)).headline


def test_a_model_is_placed_among_the_others_of_its_problem(explorer):
    labels, models = noisy_models(2000, **{f"noise {n}": n for n in range(11)})
    ids = add_problem(explorer, labels, models, validation=500)
    found = standings(*scoped(explorer, ids[2]))
    assert found.table.loc[["AUC", "RMS"], "percentile"].tolist() == [100 * 8.5 / 11] * 2
    assert (
        placement.run(explorer.scope_of(ids[2]), PlacementParams(models=ids[2:3]))[0].percentiles
        == found.table["percentile"].to_dict()
    )
    assert sum(found.spreads["RMS"].counts) == 10
    assert found.spreads["RMS"].worst > found.table.at["RMS", "score"] > found.spreads["RMS"].best
    assert ", 3rd of 11 models." in diagnose(*scoped(explorer, ids[2])).headline
    assert best_rival(explorer.load("churn"), ids[2]) == (
        ids[0],
        "the highest validation SAR",
    )


def test_a_rare_outcome_brings_its_warning(explorer):
    labels = LABELS & (np.arange(4000) % 20 == 0)
    found = diagnose(*scoped(explorer, lone(explorer, TRUE / 20, labels)))
    assert "accuracy says little" in found.warnings[0]
    assert any("predicts no row positive at threshold 0.5" in remark for remark in found.remarks)


def test_a_bundled_model_without_predictions_is_read_from_its_summary(explorer):
    table = explorer.catalog.table("adult")
    plain = table.models.query(
        "not has_predictions and calibration == 'none' and origin == 'study'"
    )
    model = table.test.loc[plain.index, "MXE"].idxmax()
    found = diagnose(*scoped(explorer, model))
    assert found.recommends
    assert "overconfident" in found.headline
    assert behaviour.reliability(*loaded(explorer, model)).band is None
    margins, _ = behaviour.margins(*loaded(explorer, model))
    rows = explorer.catalog.problem("adult").sizes["test"].rows
    assert margins[["positives", "negatives"]].to_numpy().sum() == rows


def test_an_imported_row_has_raw_and_scaled_scores(explorer, tmp_path):
    (tmp_path / "t.csv").write_text("name,auc,f1\na,0.901,\nb,0.902,0.5\nc,0.903,0.6")
    first, *_ = import_scores(explorer, tmp_path / "t.csv", "Table").models
    table = standings(*scoped(explorer, first)).table
    assert table.loc["AUC", ["score", "scaled"]].tolist() == pytest.approx([0.901, -1])
    assert table.at["FSC", "undefined"] == "the imported table has no value"
    assert (
        diagnose(*scoped(explorer, first)).headline
        == "Among the models it is at the 16th percentile on ROC AUC."
    )


def test_a_damaged_file_is_named_and_the_stored_scores_still_show(explorer):
    model = lone(explorer, TRUE)
    before = set(explorer.catalog.workspace.rglob("*.parquet"))
    version = add_calibrated(explorer, model, "platt")
    explorer.rows("churn")
    for file in before:
        file.write_bytes(b"damaged")
    found = diagnose(*scoped(explorer, model))
    assert found.headline.startswith("ROC AUC 0.8")
    assert "mine" in found.warnings[0]
    assert diagnose(*scoped(explorer, version)).warnings == []
