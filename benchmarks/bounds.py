"""How often a certified bound holds on new data: `python -m benchmarks.bounds [PART] [TRIALS]`.

mapie     one model's precision and recall, beside MAPIE's BinaryClassificationController
designs   every kind of bound, with weights and with groups
sweeps    the model that `select` takes of 20, on the rows that then certify it

Scores are normal within each class, so the population's rates at any threshold are known exactly.
"""

import logging
import sys
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import norm

from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.select.choice import choose
from metricspace.analyses.select.fitting import is_certified, objectives
from metricspace.metrics.goals import Goal
from metricspace.metrics.rows import Rows
from metricspace.stats.certify import certified_threshold
from tests.made_up import in_memory

PREVALENCE, SHIFT, ALPHA = 0.3, 1.8, 0.05
BOUNDS = {"min_precision": 0.8, "min_recall": 0.9, "max_fpr": 0.05, "budget": 0.2}


def sample(random, rows, shift=SHIFT):
    labels = random.random(rows) < PREVALENCE
    return labels, random.normal(size=rows) + shift * labels


def probability(margins, shift=SHIFT):
    return expit(shift * margins - shift**2 / 2 + np.log(PREVALENCE / (1 - PREVALENCE)))


def margin(probabilities, shift=SHIFT):
    with np.errstate(divide="ignore"):
        odds = np.log(probabilities / (1 - probabilities) * (1 - PREVALENCE) / PREVALENCE)
    return odds / shift + shift / 2


def judged(goal, threshold, shift=SHIFT):
    """Say whether a threshold breaks the bound, and give what it attains: 0 if there is none."""
    if threshold is None:
        return {"certified": 0, "broken": 0, "attained": 0}
    recall, fpr = norm.sf(threshold - shift), norm.sf(threshold)
    share = PREVALENCE * recall + (1 - PREVALENCE) * fpr
    rates = {"recall": recall, "false-positive rate": fpr, "share flagged": share}
    rates["precision"] = PREVALENCE * recall / share
    excess = rates[goal.bound.limited] - goal.level
    broken = excess < 0 if goal.bound.is_minimum else excess > 0
    return {"certified": 1, "broken": int(broken), "attained": rates[goal.bound.maximized]}


def show(trials):
    table = pd.DataFrame({key: pd.DataFrame(each).mean() for key, each in trials.items()}).T
    print(table.to_string(float_format="{:.3f}".format), end="\n\n")


def mapies_threshold(labels, scores, goal, method):
    from mapie.risk_control import BinaryClassificationController

    controller = BinaryClassificationController(
        lambda p: np.c_[1 - p, p], goal.bound.limited, goal.level, 1 - ALPHA, fwer_method=method
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns when it certifies nothing
        best = controller.calibrate(probability(scores), labels.astype(int)).best_predict_param
    return None if best is None else margin(np.float64(best))


def mapie(count):
    trials = {}
    for kind, rows in ((k, n) for k in ("min_precision", "min_recall") for n in (300, 1000, 5000)):
        goal = Goal.of(**{kind: BOUNDS[kind]})
        for seed in range(count):
            labels, scores = sample(np.random.default_rng([rows, seed]), rows)
            thresholds = {"ours": certified_threshold(Rows(labels), scores, goal, ALPHA)}
            thresholds["MAPIE"] = mapies_threshold(labels, scores, goal, "bonferroni_holm")
            if kind == "min_recall":  # its fixed sequence takes only a monotone risk
                thresholds["MAPIE, sequence"] = mapies_threshold(
                    labels, scores, goal, "fixed_sequence"
                )
            for name, threshold in thresholds.items():
                trials.setdefault((goal.limit, rows, name), []).append(judged(goal, threshold))
    show(trials)


def plain(random):
    labels, scores = sample(random, 2000)
    return Rows(labels), scores


def undersampled(random):
    """One negative in ten is kept, with a weight of 10."""
    labels, scores = sample(random, 5000)
    kept = labels | (random.random(5000) < 0.1)
    return Rows(labels[kept], weights=np.where(labels, 1.0, 10.0)[kept]), scores[kept]


def lognormal_weights(random):
    labels, scores = sample(random, 2000)
    return Rows(labels, weights=random.lognormal(0, 1, 2000)), scores


def grouped(random, groups=200, size=10):
    """Each group has one label, and 70% of its scores' variance in common."""
    labels, units = random.random(groups) < PREVALENCE, np.repeat(np.arange(groups), size)
    noise = 0.7**0.5 * random.normal(size=groups)[units] + 0.3**0.5 * random.normal(size=len(units))
    return Rows(labels[units], units), noise + SHIFT * labels[units]


def few_groups(random):
    return grouped(random, 40, 50)


def designs(count):
    trials = {}
    for design in (plain, undersampled, lognormal_weights, grouped, few_groups):
        for seed in range(2 * count):
            rows, scores = design(np.random.default_rng(seed))
            for goal in (Goal.of(**{kind: level}) for kind, level in BOUNDS.items()):
                outcome = judged(goal, certified_threshold(rows, scores, goal, ALPHA))
                trials.setdefault((design.__name__, goal.limit), []).append(outcome)
    show(trials)


def sweeps(count, models=20, rows=1000):
    """Select among equally good models, whose errors are partly shared or wholly their own."""
    cases = [
        ("min_precision", 0.8, SHIFT, 0.9),
        ("min_recall", 0.9, SHIFT, 0.9),
        ("min_recall", 0.9, SHIFT, 0.0),
        ("min_precision", 0.65, 0.8, 0.0),  # barely within reach
    ]
    trials = {}
    for (kind, level, shift, shared), seed in ((x, s) for x in cases for s in range(count)):
        random, goal = np.random.default_rng(seed), Goal.of(**{kind: level})
        labels = random.random(rows) < PREVALENCE
        noise = shared**0.5 * random.normal(size=rows)
        noise = noise + (1 - shared) ** 0.5 * random.normal(size=(models, rows))
        scores = {f"m{n}": probability(x + shift * labels, shift) for n, x in enumerate(noise)}
        scope = in_memory(labels, scores)
        metric_input = objectives(goal, scope.registry, scope.data.problem)
        rule = choose(gather_predictions(scope.data, list(scores)), *metric_input).search.rule
        threshold = margin(np.float64(rule.threshold), shift) if is_certified(rule) else None
        key = goal.limit, f"shift {shift}", f"{shared:.0%} shared"
        trials.setdefault(key, []).append(judged(goal, threshold, shift))
    show(trials)


def main():
    logging.disable(logging.WARNING)
    parts = {"mapie": mapie, "designs": designs, "sweeps": sweeps}
    count = next((int(each) for each in sys.argv[1:] if each.isdigit()), 200)
    for name in [each for each in sys.argv[1:] if each in parts] or parts:
        parts[name](count)


if __name__ == "__main__":
    main()
