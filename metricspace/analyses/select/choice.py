"""Check a selection against the leaderboard, and select again where the data show it is worse."""

from dataclasses import dataclass, replace

import numpy as np

from metricspace.analyses.predictions import PredictionSet
from metricspace.analyses.select.candidates import on_all_rows, on_part, preference
from metricspace.analyses.select.fitting import Progress, Search, is_certified, search
from metricspace.analyses.select.leaderboard import Leaderboard, contradiction, leaderboard
from metricspace.errors import UnavailableError
from metricspace.stats.draws import Interval
from metricspace.tasks.objective import Objective
from metricspace.wording import quoted


@dataclass(frozen=True)
class Choice:
    search: Search
    board: Leaderboard
    # The validation set's model, if the test set showed it to be worse. All rows then select.
    overruled: str = ""
    passed_over: str = ""  # the best model on `by`, if it is significantly worse on the goal
    broken: Interval | None = None  # the bounded rate, if the test set contradicts the bound

    @property
    def is_worse(self) -> bool:
        search, tied = self.search, self.board.tied
        return is_certified(search.rule) and bool(tied.any()) and not tied[search.selected]


def choose(
    predictions: PredictionSet,
    objective: Objective,
    by: Objective,
    prefer: str | None = None,
    progress: Progress = lambda part: None,
) -> Choice:
    """Select a model that is not significantly worse than the best."""
    preferred = preference(predictions.models, prefer) if prefer else None
    first = search(predictions, objective, by, lambda part: progress(0.6 * part))
    choice = Choice(first, leaderboard(first, lambda part: progress(0.6 + 0.4 * part)))
    if choice.is_worse and predictions.validation and not _contradiction(first, predictions):
        again = search(on_all_rows(predictions), objective, by, progress)
        choice = Choice(again, leaderboard(again), overruled=first.rule.model)
    if choice.is_worse and choice.search.folds:
        choice = replace(_among_tied(choice), passed_over=choice.search.rule.model)
    if preferred is not None and is_certified(choice.search.rule):
        choice = _preferring(choice, preferred, str(prefer))
    return replace(choice, broken=_contradiction(choice.search, predictions))


def _among_tied(choice: Choice) -> Choice:
    """Select within the tie set, and let each fold do the same on its own training rows."""
    whole, fold_selected = choice.search, []
    for fold, fit in zip(whole.folds, whole.fold_fits, strict=True):
        part = replace(whole, predictions=on_part(whole.predictions, fold.validation), folds=[])
        tied = leaderboard(replace(part, fit=fit)).tied
        fold_selected.append(next((place for place in fit.order if tied[place]), fit.order[0]))
    order = [place for place in whole.fit.order if choice.board.tied[place]]
    return _selecting(choice, order, fold_selected)


def _preferring(choice: Choice, values: np.ndarray, name: str) -> Choice:
    search = choice.search
    tied = [place for place in search.fit.order if choice.board.tied[place]]
    order = sorted((place for place in tied if np.isfinite(values[place])), key=values.__getitem__)
    if not order:
        raise UnavailableError(f"No model that is tied for the best has a {quoted(name)}.")
    preferred = _selecting(choice, [*order, search.selected], search.fold_selected)
    if (place := preferred.search.selected) == search.selected:
        return preferred
    # It was chosen for its parameter, which no fold would change.
    fixed = replace(preferred.search, fold_selected=[place] * len(search.folds))
    return replace(preferred, search=fixed)


def _selecting(choice: Choice, order: list[int], fold_selected: list[int]) -> Choice:
    search = replace(choice.search.selecting(order), fold_selected=fold_selected)
    if not search.objective.goal.bound:
        return replace(choice, search=search)
    board = leaderboard(search)  # a stricter test may have moved thresholds
    tied = choice.board.tied & search.can_ship
    return replace(choice, search=search, board=replace(board, table=board.table.assign(tied=tied)))


def _contradiction(search: Search, predictions: PredictionSet) -> Interval | None:
    goal, test = search.objective.goal, predictions.test
    if not (goal.bound and predictions.validation and is_certified(search.rule)):
        return None
    scores = predictions.model(search.selected, test).scores
    return contradiction(goal, test, np.asarray(search.rule.decide(scores), dtype=bool))
