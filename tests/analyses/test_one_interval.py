"""Every analysis gives the same interval for the same quantity, however the rows are made up."""

import numpy as np
import pytest

import metricspace
from metricspace.metrics.multiclass.kinds import softmax

ROWS = 900


def random_problem(seed):
    """Two or many classes, some rare; with or without weights, groups and folds."""
    random = np.random.default_rng(seed)
    has_weights, has_groups, has_folds, is_multiclass = (seed >> bit & 1 for bit in range(4))
    groups = np.arange(ROWS) // 3 if has_groups else np.arange(ROWS)
    shares = np.array([20, 20, *[1] * 18] if is_multiclass else [1, random.uniform(0.08, 1)])
    y = random.choice(len(shares), ROWS, p=shares / shares.sum())[groups]
    models = {}
    for name, skill in {"good": 2.0, "poor": 1.0}.items():
        evidence = random.normal(size=(len(shares), ROWS))
        evidence[y, np.arange(ROWS)] += skill
        probabilities = softmax(skill * evidence + np.log(shares)[:, None]).T
        models[name] = probabilities if is_multiclass else probabilities[:, 1]
    how = {"columns": {"all": ["x"] * ROWS}}
    how |= {"classes": list(range(len(shares)))} if is_multiclass else {}
    how |= {"sample_weight": random.lognormal(0, 0.5, ROWS)} if has_weights else {}
    how |= {"groups": groups} if has_groups else {}
    how |= {"folds": groups % 4} if has_folds else {}
    return metricspace.evaluate(y, models, **how)


def ends(row):
    return pytest.approx([row["low"], row["high"]], rel=1e-7)


@pytest.mark.parametrize("seed", range(16))
def test_a_models_score_has_one_interval(seed):
    ev, metric = random_problem(seed), ["AUC", "APR", "BEP"][seed % 3]
    intervals = ev.intervals([metric, "ACC"])
    expected = intervals.table.set_index(["model", "metric"]).loc["good", metric]

    selected = ev.select(metric=metric).table.set_index("model").loc["good"]
    sliced = ev.slices(metrics=metric).table.set_index("model").loc["good"]
    diagnosed = ev.diagnose("good").table.set_index("Metric").loc[metric]
    assert [diagnosed["95% low"], diagnosed["95% high"]] == ends(expected)
    assert [sliced["low"], sliced["high"]] == ends(expected)
    assert [selected["low"], selected["high"]] == ends(expected)
    assert f"{expected['low']:.3f}" in ev.scores([metric]).to_latex()


@pytest.mark.parametrize("seed", [0, 4])
def test_the_confusion_matrix_has_those_of_precision_recall_and_f1(seed):
    ev = random_problem(seed)
    expected = ev.intervals(["PRE", "REC", "FSC"], models=["good"]).table
    positive = ev.confusion("good").classes.iloc[1]
    for name, (_, row) in zip(["precision", "recall", "f1"], expected.iterrows(), strict=True):
        assert [positive[f"{name}_low"], positive[f"{name}_high"]] == ends(row)


@pytest.mark.parametrize("seed", range(4))
def test_an_ensembles_gain_has_the_interval_of_a_comparison(seed):
    random = np.random.default_rng(seed)
    y = random.random(ROWS) < 0.3
    models = {f"m{n}": 1 / (1 + np.exp(1 - 2 * y - random.normal(size=ROWS))) for n in range(3)}
    how = {"split": np.where(np.arange(ROWS) < 300, "validation", "test")}
    how |= {"groups": np.arange(ROWS) // 3} if seed & 1 else {}
    how |= {"sample_weight": random.lognormal(0, 0.5, ROWS)} if seed & 2 else {}
    ensemble = metricspace.evaluate(y, models, **how).ensemble("AUC")
    weights = ensemble.table.set_index("name")["weight"]
    models["ensemble"] = sum(weight * models[name] for name, weight in weights.items())
    best = ensemble.search.best_single[0]
    compared = metricspace.evaluate(y, models, **how).compare("ensemble", best, metrics="AUC")
    gain = ensemble.search.over_best_single
    assert [gain.low, gain.high] == ends(compared.table.iloc[0])
