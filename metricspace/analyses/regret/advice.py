"""Which metric should I tune on, to do well on my goal?"""

from dataclasses import dataclass, replace
from typing import Annotated

import pandas as pd
from pydantic import Field
from scipy.special import logit

from metricspace.analyses.goal import GoalParams, goal_name
from metricspace.analyses.goal_scores import goal_notes, objective_of
from metricspace.analyses.multiclass_map import bundled
from metricspace.analyses.regret.by_goal import in_study, select_by_each
from metricspace.analyses.regret.sentences import (
    Advice,
    advised_name,
    code_to_paste,
    replaced_selections,
)
from metricspace.analyses.regret.shipped import sampled_candidates
from metricspace.analyses.result import WIDTH, Result, describe
from metricspace.analyses.sampling_error import over_problems
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import SMALLEST_SHARE
from metricspace.plots.base import Drawn
from metricspace.plots.regrets import goal_regret_figure
from metricspace.wording import listing

FEWEST_MODELS = 5  # with fewer, nearly every metric selects the same one
NEAREST_PROBLEMS = 3
COLUMNS = ["model", "value", "regret", "low", "high", "significant"]
_NAMES_NOTE = (
    " Log loss ranks models as cross-entropy (bits) does, and the Brier score as root mean squared "
    "error does."
)


class AdviceParams(GoalParams):
    confidence: Annotated[float, Field(ge=0.5, le=0.9999)] = 0.95
    """The probability with which a bound must hold on new data."""
    prevalence: Annotated[float, Field(ge=SMALLEST_SHARE, le=1 - SMALLEST_SHARE)] | None = None
    """For the study's answer: your share of positives. The default is the problem's."""


@dataclass(kw_only=True, eq=False, repr=False)
class AdviceResult(Result):
    """Which metric to tune on for a goal.

    Attributes
    ----------
    table : pandas.DataFrame
        One row per way of selecting, the best first: `by` (a metric's id, or "goal"), the selected
        `model`, the goal's `value`, the `regret` against the best row with its 95% interval from
        `low` to `high`, and whether that is `significant`. If `select` had to replace the model
        of a metric other than log loss, because it was significantly worse, the row is
        `significant`, with a NaN regret. The study's answer has no model, and adds the `worst`
        regret on one problem and that on the problems `nearest` in prevalence.
    by : str
        The metric that is advised.
    code : str
        The lines to paste into a search.
    source : {"own", "study"}
        Whose models the answer rests on.
    """

    by: str
    code: str
    source: str
    measure: str  # the name of the goal's value
    names: dict[str, str]  # of the rows, by `by`
    method: str

    def figure(self, width: int = WIDTH) -> Drawn:
        return goal_regret_figure(self._for_reading().dropna(subset="regret"), self.measure)

    def _for_reading(self) -> pd.DataFrame:
        return self.table.assign(by=self.table["by"].map(self.names))


def run(scope: Scope, params: AdviceParams) -> AdviceResult:
    """Measure what tuning on each metric costs, in the goal's own units."""
    goal = replace(params.goal, confidence=params.confidence)
    scope = scope.with_selection(calibration="default")  # selecting calibrates each model itself
    objective_of(scope, scope.problems[0], goal)
    if not scope.selection.problem:
        return _from_study(scope, goal, params.prevalence)
    problem, size = scope.data.problem, scope.data.problem.sizes.get("test")
    try:
        return _from_own_models(scope, goal)
    except UnavailableError as reason:
        own = size.positive_rate if size and problem.task.has_threshold else None
        result = _from_study(scope, goal, params.prevalence or own)
        result.notices.insert(0, f"{reason} This answer is from the bundled study.")
        return result


def _from_own_models(scope: Scope, goal: Goal) -> AdviceResult:
    scope.data.require_rows()
    models, excluded = sampled_candidates(scope)
    if len(models) < FEWEST_MODELS:
        raise UnavailableError(
            f"An answer from your own models needs {FEWEST_MODELS}, and you have {len(models)}."
        )
    selections = select_by_each(scope, goal, models)
    if not selections.beats_chance:
        raise UnavailableError("No selected model of yours is significantly better than chance.")
    notices = list(excluded)
    if idle := [
        advised_name(key, scope.registry)
        for key in selections.table.index[selections.table["value"].isna()]
    ]:
        notices.append(f"Selecting by {listing(idle)} gives nothing to ship.")
    if replaced := [
        advised_name(key, scope.registry) for key in replaced_selections(selections.table)
    ]:
        notices.append(
            f"Selecting by {listing(replaced)} gave a significantly worse model, which Select "
            "replaced. The table shows the replacement, and leaves its regret blank."
        )
    rows = (
        "by cross-validating the selection" if selections.is_cross_validated else "on the test set"
    )
    method = (
        "Each row is what Select gives when it selects by that metric: the models are calibrated "
        "and get their thresholds, and one that is significantly worse on the goal is "
        f"replaced. The value is measured {rows}. The test is corrected for comparing all pairs, "
        "and the intervals are not, so an interval can exclude 0 without being significant."
    )
    if goal.bound:
        method += (
            " Selecting by anything but log loss takes a stricter test of the bound, so one model "
            "can have two values."
        )
    return _result(
        scope, goal, selections.table, "own", describe(scope, len(models)), notices, method
    )


def _from_study(scope: Scope, goal: Goal, prevalence: float | None) -> AdviceResult:
    ids = [key for key in scope.selection.metrics if key in scope.registry]
    study = bundled(scope, not scope.task.has_threshold).with_selection(metrics=tuple(ids))
    metric = objective_of(study, study.problems[0], goal).metric
    if goal.kind == "metric" and metric.base_id not in {metric.base_id for metric in study.metrics}:
        study = study.with_selection(metrics=(*study.legend, metric.id))
    values = in_study(study, goal)
    losses = -metric.sign * values
    table = over_problems(losses).assign(model=None, value=values.mean())
    excess = losses.sub(losses[table["regret"].idxmin()], axis=0)
    table, near = table.assign(worst=excess.max()), ""
    if prevalence and study.task.has_threshold:
        rates = {
            data.problem.name: data.problem.sizes["test"].positive_rate for data in study.problems
        }
        gaps = (logit(pd.Series(rates)) - logit(prevalence)).abs()
        nearest = list(gaps.nsmallest(NEAREST_PROBLEMS).index)
        means = losses.loc[nearest].mean()
        table["nearest"] = means - means.min()
        near = (
            f"On the {NEAREST_PROBLEMS} problems nearest to a prevalence of {prevalence:.1%} "
            f"({listing(nearest)}), {advised_name(means.idxmin(), study.registry)} does best."
        )
    method = (
        "On each bundled problem, every model is calibrated, and the best on the validation set by "
        "a metric is scored on the goal. The value is the mean over the problems, and the interval "
        "comes from resampling them. Since the losses are skewed, the metrics are compared by "
        "their ranks, with Nemenyi's test. A metric that it does not reject may still be worse."
    )
    models = sum(data.problem.models for data in study.problems)
    rests_on = describe(study, models)
    result = _result(study, goal, table, "study", rests_on, goal_notes(study, goal), method)
    result.summary = f"{result.summary} {near}".strip()
    return result


def _result(
    scope: Scope,
    goal: Goal,
    table: pd.DataFrame,
    source: str,
    rests_on: str,
    notices: list[str],
    method: str,
) -> AdviceResult:
    metric, registry = objective_of(scope, scope.problems[0], goal).metric, scope.registry
    table = table.assign(significant=table["significant"].eq(True))
    table = table.sort_values("regret", kind="stable")
    table = table[[*COLUMNS, *table.columns.difference(COLUMNS, sort=False)]]
    advice = Advice(
        goal,
        metric,
        table.dropna(subset="regret"),
        replaced_selections(table),
        registry,
        source == "study",
    )
    names = {key: advised_name(key, registry) for key in table.index}
    return AdviceResult(
        title=f"The regret of tuning on each metric, for {goal_name(goal, registry)}",
        summary=advice.summary,
        table=table.reset_index(names="by"),
        rests_on=rests_on,
        notices=notices,
        by=advice.by,
        code=code_to_paste(goal, advice.by, registry, scope.task),
        source=source,
        measure=metric.name,
        names={key: name[0].upper() + name[1:] for key, name in names.items()},
        method=method + _NAMES_NOTE * bool({"MXE", "RMS"} & set(names)),
    )
