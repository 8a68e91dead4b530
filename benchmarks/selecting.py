"""Selecting a model: `python -m benchmarks.selecting [speed|defaults|rates]`.

speed     the tie set beside arch's model confidence set, and the whole selection (the default)
defaults  for each goal, selecting by MXE against selecting by the goal itself
rates     how often the tie set holds the best model, and how often noise is shipped
"""

import logging
import multiprocessing
import resource
import sys
import time

import numpy as np
import pandas as pd

import metricspace
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.rules import Rule
from metricspace.analyses.scope import Scope, Selection
from metricspace.analyses.select.candidates import candidates_of
from metricspace.analyses.select.fitting import fit_rule, objectives
from metricspace.metrics.decisions import confusion
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, score_models
from metricspace.metrics.standard import STANDARD
from metricspace.stats.bootstrap import draw
from metricspace.stats.tie_set import tie_set
from metricspace.tasks.calibration import sigmoid
from metricspace.tasks.task import BINARY_TASK
from metricspace.workspace.notebook import bundled_study
from tests.made_up import noisy_models

PROBLEMS = ("adult", "letter-o", "letter-am", "hyperspectral", "telescope")
GOALS = [
    {"fn_cost": 1},
    {"fn_cost": 5},
    *({"metric": metric} for metric in ("ACC", "FSC", "MCC", "BAC", "AUC", "AP", "RMS")),
    {"min_precision": 0.8},
    {"min_recall": 0.8},
    {"max_fpr": 0.05},
    {"budget": 0.1},
]


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def sweep(models):
    return noisy_models(20_000, **{f"trial {n}": 2 * n / models for n in range(models)})


def whole_selection(models):
    labels, predictions = sweep(models)
    seconds = cpu_seconds(lambda: metricspace.evaluate(labels, predictions).select(fn_cost=5))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def speed():
    from arch.bootstrap import MCS

    for models in (20, 200, 2000):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, peak = pool.apply(whole_selection, [models])
        print(f"evaluate and select, {models} models: {seconds:.2f} CPU s, {peak:.0f} MB")
    labels, predictions = sweep(200)
    losses = BINARY_TASK.row_bits(Rows(labels), np.array(list(predictions.values())))

    def ours():
        models = [interpret(each, Rules()) for each in predictions.values()]
        return tie_set(draw(Rows(labels), models, [STANDARD["MXE"]])[:, 0] * -1)

    peer = MCS(losses.T, 0.05, reps=1000, block_size=1, seed=0)
    mine, theirs = min(cpu_seconds(ours) for _ in range(3)), cpu_seconds(peer.compute)
    print(f"tie set of 200: {mine:.2f} CPU s, arch {theirs:.1f}, {theirs / mine:.0f} times as fast")
    print(f"it holds {ours().sum()} models, and arch's {len(peer.included)}")


def shortfalls(found, choosing, reporting):
    """For each goal and way to select, the selected model's test merit."""
    merits, models = {}, list(found.each(found.test))
    for stated, by in ((stated, by) for stated in GOALS for by in ("MXE", "goal")):
        objective, judge = objectives(Goal.of(**stated, by=by), STANDARD, found.problem)
        ready = [fit_rule(Rule(""), each, choosing, objective, judge) for each in models]
        model = int(np.argmax([merit for _, merit, _ in ready]))
        rule, scores = ready[model][0], reporting.gather(models[model].scores)
        if objective.goal.bound:  # at the bound, or a lax threshold would count as a gain
            value = objective.tune(reporting, scores)[1]
        elif objective.judged == "labels":
            value = objective.metric(confusion(reporting, scores, rule.threshold))
        else:
            judged = scores if objective.judged == "scores" else rule.probabilities(scores)
            value = score_models(reporting, judged[None], [objective.metric], Rules()).values.item()
        merits[" ".join(map(str, *stated.items())), by] = objective.metric.sign * float(value)
    return merits


def defaults(draws=6):
    trials = {}
    for data in (each for each in bundled_study() if each.problem.id in PROBLEMS):
        scope = Scope((data,), STANDARD, bundled_study, Selection(data.problem.id))
        found = gather_predictions(data, candidates_of(scope)[0])
        for size, seed in ((size, seed) for size in (300, 2000) for seed in range(draws)):
            choosing = found.test.sample(size, seed)
            rest = np.setdiff1d(np.arange(len(found.test)), choosing.positions)
            trials[size, data.problem.id, seed] = shortfalls(found, choosing, found.test.take(rest))
    table = pd.DataFrame(trials).T
    lead = table.xs("MXE", axis=1, level=1) - table.xs("goal", axis=1, level=1)
    print("What selecting by MXE gains over selecting by the goal, in the goal's units:")
    summary = lead.groupby(level=0).mean().T.assign(both=lead.mean(), error=lead.sem())
    print(summary.to_string(float_format="{:+.4f}".format))


def rates(trials=200):
    goals = [{}, {"fn_cost": 5}, {"metric": "AUC"}, {"min_precision": 0.7}, {"budget": 0.1}]
    split, table = np.repeat(["validation", "test"], [500, 1000]), {}
    for stated in goals:
        held, shipped = [], []
        for seed in range(trials):
            labels, models = noisy_models(1500, seed, best=0.5, **dict.fromkeys("abcdefg", 0.5))
            held.append(
                "best" in metricspace.evaluate(labels, models, split=split).select(**stated).tied
            )
            random = np.random.default_rng([seed, 1])  # not the stream that made the labels
            noise = {name: sigmoid(random.normal(size=1500)) for name in models}
            answer = metricspace.evaluate(labels, noise, split=split).select(**stated)
            shipped.append(answer.summary.startswith("Ship"))
        table[str(stated)] = {
            "one of eight equals is tied": np.mean(held),
            "noise is shipped": np.mean(shipped),
        }
    print(pd.DataFrame(table).T.to_string(float_format="{:.1%}".format))


def main():
    logging.disable(logging.WARNING)
    parts = {"speed": speed, "defaults": defaults, "rates": rates}
    for name in [each for each in sys.argv[1:] if each in parts] or ["speed"]:
        parts[name]()


if __name__ == "__main__":
    main()
