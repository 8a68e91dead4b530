"""How often does a sentence name a winner, or a fault, where there is none?

Seeded, so the figures are the same on any machine: python -m benchmarks.verdicts [NAME ...]
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from metricspace.analyses import compare, select
from metricspace.analyses.blends import find_best_blend
from metricspace.analyses.diagnosis_text import diagnose
from metricspace.analyses.ensemble.search import search
from metricspace.analyses.from_arrays import from_arrays
from metricspace.analyses.learners import ranking as learner_ranking
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.scope import Scope, Selection
from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.kinds import softmax
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import STANDARD
from metricspace.tasks.calibration import sigmoid
from metricspace.workspace.notebook import bundled_study
from tests.multiclass import class_scope


def equal_models(
    seed: int,
    models: int = 2,
    rows: int = 500,
    *,
    signal: float = 1.0,
    noise: float = 1.0,
    offset: float = -1.0,
    rows_a_group: int = 1,
    validation: int = 0,
    metrics: Sequence[str] = (),
) -> Scope:
    """Make a problem whose models see the true log-odds, times `signal`, through equal noise.

    The rows of a group share their label, and four fifths of each model's error. The models take
    turns among three learners.
    """
    random, groups = np.random.default_rng(seed), np.arange(rows) // rows_a_group
    log_odds = 2 * random.normal(size=groups[-1] + 1) + offset
    labels = random.random(len(log_odds)) < sigmoid(log_odds)
    errors = np.sqrt(0.8) * random.normal(size=(models, len(log_odds)))[:, groups]
    errors += np.sqrt(0.2) * random.normal(size=(models, rows))
    scores = sigmoid(signal * log_odds[groups] + noise * errors)
    columns = {"split": np.where(np.arange(rows) < validation, "validation", "test")}
    if rows_a_group > 1:
        columns["group"] = groups
    named = {f"m{place}": each for place, each in enumerate(scores)}
    data = from_arrays(labels[groups], named, None, Rules(), columns, None).data
    data.table.models["learner"] = [f"L{place % 3}" for place in range(models)]
    return Scope((data,), STANDARD, tuple, Selection("yours", metrics=tuple(metrics)))


def equal_class_models(
    seed: int,
    classes: int,
    models: int = 2,
    rows: int = 500,
    *,
    signal: float = 2.0,
    skew: float = 1.0,
    rows_a_group: int = 1,
    validation: int = 0,
    metrics: Sequence[str] = (),
) -> Scope:
    """Make the like for many classes, whose sizes fall as their rank to the power of `skew`."""
    random, groups = np.random.default_rng(seed), np.arange(rows) // rows_a_group
    shares = np.arange(1.0, classes + 1) ** -skew
    targets = random.choice(classes, groups[-1] + 1, p=shares / shares.sum())[groups]
    logits = np.sqrt(0.8) * random.normal(size=(models, classes, groups[-1] + 1))[..., groups]
    logits += np.sqrt(0.2) * random.normal(size=logits.shape)
    logits[:, targets, np.arange(rows)] += signal
    names = tuple(f"c{place}" for place in range(classes))
    labelled = Rows(targets, groups if rows_a_group > 1 else None, classes=names)
    named = {f"m{place}": softmax(each) for place, each in enumerate(logits)}
    return class_scope(labelled, named, validation, metrics=tuple(metrics))


def equal_trees(seed: int, trees: int, rows: int = 500, metrics: Sequence[str] = ()) -> Scope:
    """Make out-of-fold predictions of trees, each on its own noisy view of the same features."""
    random, folds = np.random.default_rng(seed), np.arange(rows) % 5
    features = random.normal(size=(rows, 4))
    labels = random.random(rows) < sigmoid(features.sum(axis=1))
    named = {
        f"m{place}": cross_val_predict(
            DecisionTreeClassifier(min_samples_leaf=20, random_state=place),
            features + random.normal(size=features.shape),
            labels,
            cv=PredefinedSplit(folds),
            method="predict_proba",
        )[:, 1]
        for place in range(trees)
    }
    data = from_arrays(labels, named, None, Rules(), {"fold": folds}, None).data
    return Scope((data,), STANDARD, tuple, Selection("yours", metrics=tuple(metrics)))


def _differences(scope: Scope) -> pd.DataFrame:
    params = compare.CompareParams(models=tuple(scope.data.predictions))
    return compare.run(scope, params).measured.differences


def names_a_winner(scope: Scope) -> bool:
    return bool((_differences(scope)["winner"] != "").any())


def passes_as_better(scope: Scope) -> bool:
    return bool((_differences(scope)["least_gain"] > 0).all())


def advises_a_metric(scope: Scope) -> bool:
    return " select by " in regret_matrix.run(scope, MatrixParams()).summary


def names_a_learner(scope: Scope) -> bool:
    return "is significantly better" in learner_ranking.run(scope).summary


def _headline(scope: Scope) -> str:
    return diagnose(scope, scope.data.model("m0")).headline


def differs_from_chance(scope: Scope) -> bool:
    return "not significantly better than chance" not in _headline(scope)


def names_a_fault(scope: Scope) -> bool:
    return ". It " in _headline(scope)


def ensemble_differs(scope: Scope) -> bool:
    found = gather_predictions(scope.data, list(scope.data.predictions))
    return search(
        found, scope.registry[(*scope.selection.metrics, "AUC")[0]]
    ).over_best_single.shown


def _selected(scope: Scope) -> select.SelectionResult:
    return select.run(scope, select.SelectParams.of(Goal.of(*scope.selection.metrics)))


def leaves_the_tie_set(scope: Scope) -> bool:
    return "m0" not in _selected(scope).tied


def is_shipped(scope: Scope) -> bool:
    return _selected(scope).outlook.beats_no_model


def blend_differs(scope: Scope) -> bool:
    said = find_best_blend(replace(scope, study=bundled_study)).summary
    return ", significantly " in said


def count(claim: Callable[[Scope], bool], trials: int, **world: Any) -> int:
    """Count the seeded problems of which the claim is made."""
    make: Callable[..., Scope] = equal_class_models if "classes" in world else equal_models
    make = equal_trees if "trees" in world else make
    return sum(claim(make(seed, **world)) for seed in range(trials))


GROUPS = {"rows": 480, "rows_a_group": 8}
RARE = {"rows": 600, "offset": -5}
CALIBRATED = {"models": 1, "noise": 0}
CASES: dict[str, tuple[Callable[[Scope], bool], int, dict[str, Any]]] = {
    "compare: two models": (names_a_winner, 500, {}),
    "compare: eight models": (names_a_winner, 200, {"models": 8}),
    "compare: 60 groups of 8": (names_a_winner, 100, GROUPS),
    "compare: 3% positive": (names_a_winner, 100, RARE),
    "compare: nearly the same scores": (names_a_winner, 100, {"noise": 0.02}),
    "compare: out-of-fold trees": (names_a_winner, 400, {"trees": 2}),
    "compare: out-of-fold trees, AUC": (names_a_winner, 400, {"trees": 2, "metrics": ["AUC"]}),
    "gate: better on AUC": (passes_as_better, 200, {"metrics": ["AUC"]}),
    "choose: pure noise": (advises_a_metric, 40, {"models": 12, "signal": 0}),
    "choose: equal models": (advises_a_metric, 60, {"models": 12}),
    "learners: equal models": (names_a_learner, 40, {"models": 6}),
    "blend: equal models": (blend_differs, 20, {"models": 12}),
    "mix: pure noise": (ensemble_differs, 60, {"models": 3, "signal": 0}),
    "diagnosis: noise in groups": (differs_from_chance, 60, {"models": 1, "signal": 0, **GROUPS}),
    "diagnosis: true probabilities": (names_a_fault, 60, CALIBRATED),
    "diagnosis: true probabilities in groups": (names_a_fault, 60, CALIBRATED | GROUPS),
}
FIVE = {"classes": 5}
LONG_TAIL = {"classes": 20, "skew": 1.5}  # half of the classes have under 7 of the 500 rows
FOUR_OF_FIVE = {"classes": 5, "models": 4, "rows": 800, "validation": 300}
NOISE = FOUR_OF_FIVE | {"signal": 0}
CASES |= {
    "many, compare: five classes": (names_a_winner, 200, FIVE),
    "many, compare: pure noise": (names_a_winner, 200, FIVE | {"signal": 0}),
    "many, compare: 60 groups of 8": (names_a_winner, 200, FIVE | GROUPS),
    "many, compare: long tail": (names_a_winner, 200, LONG_TAIL),
    "many, gate: better on FSC": (passes_as_better, 400, FIVE | {"metrics": ["FSC"]}),
    "many, gate: long tail, FSC": (passes_as_better, 400, LONG_TAIL | {"metrics": ["FSC"]}),
    "many, tie set: MXE": (leaves_the_tie_set, 200, FOUR_OF_FIVE),
    "many, tie set: FSC": (leaves_the_tie_set, 200, FOUR_OF_FIVE | {"metrics": ["FSC"]}),
    "many, tie set: long tail, AUC": (
        leaves_the_tie_set,
        100,
        FOUR_OF_FIVE | LONG_TAIL | {"metrics": ["AUC"]},
    ),
    "many, noise shipped: MXE": (is_shipped, 100, NOISE),
    "many, noise shipped: FSC": (is_shipped, 100, NOISE | {"metrics": ["FSC"]}),
    "many, noise shipped: long tail, AP": (
        is_shipped,
        100,
        NOISE | LONG_TAIL | {"metrics": ["AP"]},
    ),
    "many, mix: noise, ACC": (ensemble_differs, 200, NOISE | {"metrics": ["ACC"]}),
    "many, mix: noise in halves, AUC": (
        ensemble_differs,
        100,
        NOISE | {"validation": 0, "models": 3},
    ),
}


def main() -> None:
    for name, (claim, trials, world) in CASES.items():
        if name.startswith(tuple(sys.argv[1:]) or ""):
            made = count(claim, trials, **world)
            print(f"{name:<42}{made:>4} of {trials}  {made / trials:.1%}", flush=True)


if __name__ == "__main__":
    main()
