"""Blends, and metrics written in Python."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import metricspace
from metricspace.analyses import blends, correlations, metric_map
from metricspace.analyses.blends import DRAFT, BlendParams
from metricspace.analyses.correlations import CorrelationParams
from metricspace.analyses.metric_map import (
    MetricMapParams,
)
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.scope import Selection
from metricspace.errors import InputError
from metricspace.metrics import custom, plugins
from metricspace.metrics.standard import TEN
from metricspace.workspace.saved_blends import delete_blend, save_blend
from tests.made_up import add_problem, noisy_models

ADULT = Selection("adult")
PLUGIN = """
import metricspace

@metricspace.register_metric("HITS", range=(0, 1))
def hits(y_true, y_score):
    "The share of right calls."
    return ((y_score >= 0.5) == y_true).mean()
"""


def test_the_starting_blend_is_sar(explorer):
    found = explorer.run(
        blends.run, ADULT, BlendParams(weights=(("ACC", 1), ("AUC", 1), ("RMS", 1)))
    )
    assert_allclose(found.points.loc[DRAFT], found.points.loc["SAR"], atol=1e-4)
    assert_allclose(found.regrets.loc[DRAFT], found.regrets.loc["SAR"])
    assert found.correlations.at[DRAFT, "SAR"] == pytest.approx(1)


@pytest.mark.parametrize("problem", ["adult", "churn"])
def test_a_saved_blend_is_a_metric_like_any_other(explorer, problem):
    add_problem(explorer, *noisy_models(400, a=0.5, b=1, c=2))
    weights = {"LFT": 0.5, "MXE": 1}
    drafted = explorer.run(
        blends.run, Selection(problem), BlendParams(weights=tuple(weights.items()))
    ).regrets.loc[DRAFT]
    save_blend(explorer, "My mix", weights)
    as_stored = "default" if problem == "adult" else "none"
    assert explorer.scope(Selection(problem)).available_metrics[-1].id == "My-mix"
    saved = explorer.run(
        regret_matrix.run,
        Selection(problem, metrics=(*TEN, "My-mix"), calibration=as_stored),
        MatrixParams(),
    ).matrix
    assert_allclose(saved.loc["My-mix", drafted.index], drafted)
    delete_blend(explorer, "My-mix")
    assert "My-mix" not in explorer.registry


@pytest.mark.parametrize("name", ["", " ", "auc", "(AUC)"])
def test_a_blend_needs_a_free_name(explorer, name):
    with pytest.raises(InputError):
        save_blend(explorer, name, {"ACC": 1})


def test_long_names_that_begin_alike_do_not_collide(explorer):
    names = [f"Mostly accuracy with a little of {each}" for each in ("AUC", "RMS", "lift")]
    saved = [save_blend(explorer, name, {"ACC": 1}) for name in names]
    assert [explorer.registry[each.id].name for each in saved] == names
    with pytest.raises(InputError, match="already"):
        save_blend(explorer, names[1], {"ACC": 1})


@pytest.mark.parametrize(
    ("name", "metric_id"),
    [
        ("metric", "METRIC"),
        ("Mean", "MEAN"),
        ("<b>x</b>, y", "b-x-b-y"),
        ("2 of 3", "Blend-2-of-3"),
    ],
)
def test_a_blend_keeps_its_name_under_an_id_that_no_column_has(explorer, name, metric_id):
    save_blend(explorer, name, {"ACC": 1, "RMS": 1})
    assert explorer.registry[metric_id].name == name
    found = explorer.run(
        correlations.run, Selection("adult", metrics=("AUC", metric_id)), CorrelationParams()
    )
    assert list(found.table) == ["metric", "AUC", metric_id, "Mean"]


def test_the_best_blend_is_judged_by_its_true_regret_on_the_problem_left_out(explorer):
    selection = Selection("adult", metrics=("ACC", "AUC", "MXE"))
    found = explorer.run(blends.find_best_blend, selection)
    assert_allclose(
        found.regrets.iloc[0],
        explorer.run(blends.run, selection, BlendParams(weights=found.weights)).regrets.loc[DRAFT],
    )
    worst = found.regrets.max(axis=1)
    assert found.summary.endswith("a tie with SAR.") == (worst.iloc[0] == worst["SAR"])


@pytest.fixture
def plugin_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(custom, "_registered", {})
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    plugins._installed_plugins.cache_clear()


def test_a_plugin_metric_is_mapped_on_the_models_that_have_predictions(explorer, plugin_folder):
    (plugin_folder / "named_plugin.py").write_text(PLUGIN)
    plugins.load_plugins(["named_plugin"])
    found = explorer.run(
        metric_map.run, Selection("adult", metrics=(*TEN, "HITS")), MetricMapParams()
    )
    at_hand = metricspace.load_scores("adult").dropna(subset="HITS")
    assert_allclose(at_hand["HITS"], at_hand["ACC"], atol=1e-6)
    assert found.neighbours("HITS").index[0] == "ACC"
    assert f"Only {len(at_hand)} of them can be scored on HITS" in str(found.basis)


def test_an_installed_packages_entry_point_is_loaded(plugin_folder):
    (plugin_folder / "installed_plugin.py").write_text(PLUGIN)
    about = plugin_folder / "lab-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[metricspace.metrics]\nhits = installed_plugin\n")
    plugins._installed_plugins.cache_clear()
    assert metricspace.score([0, 1], [0.6, 0.9], metrics="HITS")["HITS"] == 0.5


def test_a_failing_or_missing_plugin_is_named(plugin_folder):
    metricspace.register_metric("BROKEN")(lambda y_true, y_score: np.empty(0)[1])
    with pytest.raises(InputError, match="BROKEN failed"):
        metricspace.score([0, 1], [0.1, 0.9], metrics="BROKEN")
    with pytest.raises(InputError, match="no_such_module"):
        plugins.load_plugins(["no_such_module"])
    with pytest.raises(InputError, match="standard metric"):
        metricspace.register_metric("auc")
