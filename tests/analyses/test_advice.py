"""Which metric to tune on for a goal, and the scorer that does it."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring, roc_curve
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import metricspace
from metricspace.errors import InputError
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.tasks.calibration import logit, sigmoid
from metricspace.tasks.task import BINARY_TASK
from tests.made_up import noisy_models

LABELS, MODELS = noisy_models(1500, best=0.1, a=0.9, b=1.2, c=1.5, d=2)
MODELS["best"] = sigmoid(logit(MODELS["best"]) / 8)  # ranks best, and is the worst calibrated
METRICS = ["ACC", "AUC", "MXE", "CAL"]
X, Y = make_classification(900, weights=[0.8], flip_y=0.1, random_state=0)


@pytest.mark.parametrize("validation", [0, 120, 600])
@pytest.mark.parametrize("goal", [{"fn_cost": 5}, {"min_recall": 0.7}, {"goal": "FSC"}], ids=str)
def test_each_row_is_what_select_gives(goal, validation):
    split = np.where(np.arange(1500) < validation, "validation", "test")
    ev = metricspace.evaluate(LABELS, MODELS, split=split)
    found = ev.regret(METRICS, **goal)
    assert set(found.table["by"]) == {*METRICS, "goal"} and found.table.at[0, "regret"] == 0
    assert found.plot().data
    stated = {"metric" if key == "goal" else key: value for key, value in goal.items()}
    for row in found.table.itertuples():
        picked = ev.select(by=row.by, **stated)
        if picked.bound == "uncertified":
            assert np.isnan(row.value)
            continue
        assert (row.model, row.value) == (
            picked.model,
            pytest.approx(picked.outlook.estimate.value),
        )
        if np.isnan(row.regret):  # its model was replaced
            assert row.significant and row.by != found.by
            continue
        assert row.regret == pytest.approx(abs(row.value - found.table.at[0, "value"]), abs=1e-6)
        assert row.low <= row.regret <= row.high


def test_a_metric_is_not_advised_for_the_model_that_replaced_its_own():
    # On Crops, lift selects a poor model. Its replacement is calibrated on all rows, and so has
    # the lowest log loss.
    advice = metricspace.load("crops").regret(goal="log_loss")
    table = advice.table.set_index("by")
    assert table["value"].idxmin() == "LFT" and np.isnan(table.at["LFT", "regret"])
    assert (advice.by, table.at["MXE", "regret"]) == ("MXE", 0)
    assert any("lift" in each and "which Select replaced" in each for each in advice.notices)


def test_the_default_competes_even_if_select_had_to_replace_its_model():
    labels, models = noisy_models(3000, coarse=0, a=0.6, b=0.7, c=1, d=2)
    scores = models["coarse"]
    step = (scores > 0.1) & (scores < np.quantile(scores[labels], 0.195))
    models["coarse"] = np.where(step, scores[step].mean(), scores)
    ev = metricspace.evaluate(labels, models, split=np.repeat(["validation", "test"], 1500))
    assert "favoured “coarse”" in ev.select(min_recall=0.8).summary
    advice = ev.regret(min_recall=0.8)
    values = advice.table.set_index("by")["value"]
    assert values[advice.by] >= values["MXE"]


def test_the_study_advises_a_familiar_metric_and_calibrating_after_one_that_only_ranks():
    advice = metricspace.load().regret(goal="log_loss")
    assert "tune on log loss or ROC AUC, and then calibrate." in advice.summary
    assert advice.by == "MXE"


def test_each_model_is_calibrated_once_for_all_metrics(monkeypatch):
    calls, fit = [], type(BINARY_TASK).choose_calibrator
    monkeypatch.setattr(
        type(BINARY_TASK), "choose_calibrator", lambda *given: calls.append(1) or fit(*given)
    )
    metricspace.evaluate(LABELS, MODELS).regret(fn_cost=5)
    assert len(calls) == 3 * len(MODELS)  # on all the rows, and on each half


def test_the_matrix_scores_the_models_as_they_would_be_shipped():
    ev = metricspace.evaluate(LABELS, MODELS)
    shipped, as_given = (ev.regret(METRICS, calibration=x).matrix for x in ("default", "none"))
    assert as_given.at["AUC", "MXE"] > 0.5 and as_given.at["MXE", "AUC"] > 0.02
    assert shipped.at["AUC", "MXE"] == shipped.at["MXE", "AUC"] == 0


def test_few_models_and_pure_noise_get_the_studys_answer_and_are_told_so():
    noise = dict(zip("abcde", np.random.default_rng(0).random((5, 1500)), strict=True))
    study = metricspace.load().regret(fn_cost=5)
    for models, why in [({"a": MODELS["a"]}, "needs 5"), (noise, "better than chance")]:
        found = metricspace.evaluate(LABELS, models).regret(fn_cost=5)
        assert (
            found.summary.startswith(study.summary) and "nearest to a prevalence" in found.summary
        )
        assert any(why in each for each in found.notices)
    assert study.summary.startswith(
        "For costs 1:5, the bundled study says to tune on log loss or ROC AUC."
    )
    assert study.table.set_index("by")["significant"]["CAL"]


def test_the_studys_value_is_that_of_the_model_with_the_best_validation_score():
    scores = {
        split: metricspace.load_scores(split=split, calibration="platt")
        for split in ("validation", "test")
    }
    chosen = scores["validation"].groupby("problem")["MXE"].transform("min")
    chosen = scores["test"][scores["validation"]["MXE"] == chosen]
    table = metricspace.load().regret(goal="AUC").table.set_index("by")
    assert table.at["MXE", "value"] == pytest.approx(chosen.groupby("problem")["AUC"].mean().mean())


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()], ids=["proba", "margins"])
def test_a_goals_scorer_gives_its_value_at_the_best_threshold(model):
    fpr, tpr, _ = roc_curve(Y, model.fit(X, Y).decision_function(X), drop_intermediate=False)
    cost = fpr * (1 - Y.mean()) + 5 * (1 - tpr) * Y.mean()
    assert metricspace.scorer(fp_cost=1, fn_cost=5)(model, X, Y) == pytest.approx(-cost.min())
    assert metricspace.scorer(max_fpr=0.1)(model, X, Y) == pytest.approx(tpr[fpr <= 0.1].max())


@pytest.mark.parametrize("by", ["MXE", "ACC", "AUC", "LFT"])
def test_the_pasted_line_orders_estimators_as_select_does(by):
    fitted = {f"tree {n}": DecisionTreeClassifier(max_depth=n, random_state=0) for n in (1, 2, 3)}
    fitted |= {"bayes": GaussianNB(), "timid": LogisticRegression(C=1e-4)}
    scores = {k: m.fit(X[:300], Y[:300]).predict_proba(X[300:])[:, 1] for k, m in fitted.items()}
    ev = metricspace.evaluate(Y[300:], scores)
    found = ev.regret([by], fn_cost=5)
    names = {"metricspace": metricspace, "GridSearchCV": GridSearchCV}
    exec(found.code, names | {"estimator": GaussianNB(), "param_grid": {}}, names)
    scoring = check_scoring(GaussianNB(), names["scoring"])
    best = max(fitted, key=lambda name: scoring(fitted[name], X[300:], Y[300:]))
    assert best == ev.select(fn_cost=5, by=found.by).model


def test_a_goals_scorer_works_in_a_search_and_refuses_what_it_cannot_do():
    three = Y + (X[:, 0] > 1) * (2 - Y)
    scoring = metricspace.scorer("f1_macro", by="log_loss")
    assert GridSearchCV(GaussianNB(), {}, scoring=scoring, cv=2).fit(X, three).best_score_ < 0
    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring=metricspace.scorer(fn_cost=9))
    assert tuned.fit(X, Y).best_threshold_ < 0.3
    with pytest.raises(InputError, match="cannot tune"):
        tuned.set_params(scoring=metricspace.scorer(min_recall=0.9)).fit(X, Y)
    for given in ({}, {"fn_cost": -1}, {"fn_cost": 2, "by": "nothing"}, {"fn_cots": 2}):
        with pytest.raises(InputError):
            metricspace.scorer(**given)


def test_the_routes_take_a_goal(explorer):
    client = create_server(Settings(workspace=explorer.catalog.workspace)).test_client()
    answer = client.get("/api/v1/regret?fn_cost=5&prevalence=0.05").json
    expected = metricspace.load().regret(fn_cost=5, prevalence=0.05)
    assert (answer["summary"], answer["code"]) == (expected.summary, expected.code)
    assert [row["regret"] for row in answer["table"]] == expected.table["regret"].tolist()
    assert client.get("/api/v1/space?problem=adult&max_fpr=0.1").json["metrics"][-1] == "goal"
