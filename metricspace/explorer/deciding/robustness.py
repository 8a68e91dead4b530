"""How each metric's regret grows as the validation set shrinks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.catalog.records import Problem
from metricspace.errors import UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.populations import predictions_at_hand
from metricspace.explorer.rounds import held_out_folds, rounds, trials
from metricspace.explorer.samples import Basis
from metricspace.explorer.selection import Selection, is_studied, selected_problems
from metricspace.space.regret import regret, regret_of_draws
from metricspace.space.robustness import SIZES, drawn_winners
from metricspace.space.trials import Trial

STUDY_LIMITS = (
    "A study's draws cover the ten metrics and all its learners, calibrated as in 2004, whatever "
    "is selected above."
)


def robustness(explorer: Explorer, selection: Selection) -> tuple[pd.DataFrame, Basis]:
    """(validation rows, choosing metric) × judging metrics: the mean regret."""
    if is_studied(selected_problems(explorer, selection)[0]):
        selection = replace(selection, metrics=(), learners=(), calibration="default")
    return _robustness(explorer, selection)


@cached
def _robustness(explorer: Explorer, selection: Selection) -> tuple[pd.DataFrame, Basis]:
    problems = selected_problems(explorer, selection)
    studied = is_studied(problems[0])
    candidates, basis = trials(explorer, selection)
    if studied:
        draws = [explorer.catalog.robustness(problem.id) for problem in problems]
    else:
        draws = list(_own_draws(explorer, problems[0], candidates))
    shrunk = [
        regret_of_draws(each, winners)
        for each, winners in zip(candidates, draws, strict=False)
        if winners is not None and len(winners)
    ]
    if not shrunk:
        raise UnavailableError(f"This needs predictions on more than {SIZES[0]} rows to choose on.")

    sizes = [each.validation_counts[0] for each in rounds(explorer, selection).populations]
    whole = pd.concat({round(np.mean(sizes)): regret(candidates)}, names=["rows", "metric"])
    table = pd.concat([*shrunk, whole]).groupby(["rows", "metric"], observed=True).mean()
    return table, basis.noting(STUDY_LIMITS) if studied else basis


def mean_regrets(table: pd.DataFrame, cared_for: Sequence[str]) -> pd.DataFrame:
    """Validation rows × choosing metrics, in the mean over the metrics cared for, or over all."""
    judges = [metric for metric in cared_for if metric in table] or list(table.columns)
    return table[judges].mean(axis=1).unstack("metric").reindex(columns=table.columns)


def _own_draws(
    explorer: Explorer, problem: Problem, candidates: Sequence[Trial]
) -> Iterator[pd.DataFrame]:
    """The winners of each round, drawn from the rows that it chooses on."""
    if problem.origin == "table":
        return
    split = "validation" if "validation" in problem.sizes else "test"
    rows = explorer.rows(problem.id)
    rows = rows[rows["split"] == split]
    if split == "validation":
        choosing = [np.ones(len(rows), dtype=bool)]
    elif parted := held_out_folds(rows):
        choosing = [parted[0] != fold for fold in range(len(candidates))]
    else:
        return
    stored = predictions_at_hand(explorer, candidates[0].models.index)
    scores = {model: predictions[split] for model, predictions in stored if split in predictions}
    for each, on in zip(candidates, choosing, strict=True):
        yield drawn_winners(
            rows["label"].to_numpy(bool)[on],
            np.array([column[on] for column in scores.values()]),
            list(scores),
            explorer.registry.select(each.test.columns),
            problem.rules,
            rows["group"][on] if "group" in rows else None,
        )
