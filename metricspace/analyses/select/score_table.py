"""Select from a table of scores, which has no rows to calibrate on or to resample."""

import numpy as np
import pandas as pd

from metricspace.analyses.populations import population
from metricspace.analyses.result import describe
from metricspace.analyses.scope import Scope
from metricspace.analyses.select.candidates import candidates_of
from metricspace.analyses.select.leaderboard import Outlook
from metricspace.analyses.select.params import SelectParams
from metricspace.analyses.select.result import SelectionResult, rank
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.metrics.registry import Metric
from metricspace.stats.draws import Interval
from metricspace.wording import cited, listed, quoted, significant


def select_from_table(scope: Scope, params: SelectParams) -> SelectionResult:
    """Take the best model on a metric: by its validation scores, if it has those and test ones."""
    if params.goal.kind != "metric" or params.prefer:
        asked = "A tie set" if params.prefer else "A cost or a bound"
        raise UnavailableError(
            f"{asked} needs labels and predictions, and {quoted(scope.data.problem.name)} is a "
            "table of scores. Select by a metric that it holds.",
            needs="predictions",
        )
    metric = _table_metric(scope, params.metric)
    by = metric if params.goal.by in ("", "goal") else _table_metric(scope, params.goal.by)
    ids = candidates_of(scope, params.models)[0]
    scores = population(scope.data, list({each.id: each for each in (metric, by)}.values()))
    validation, values = scores.validation.loc[ids, by.id], scores.test.loc[ids, metric.id]
    is_validated = bool(validation.notna().any())
    merits = by.sign * (validation if is_validated else scores.test.loc[ids, by.id])
    if merits.isna().all():
        raise UnavailableError(f"None of these models has a score on {by.in_sentence}.", "models")
    models, best = scope.data.table.models.loc[ids], merits.idxmax()
    columns = {"low": np.nan, "high": np.nan, "tied": False, "picked": values.index == best}
    board = pd.DataFrame({"value": values, **columns, "calibration": "none"})
    ranked, name = rank(models, board, metric.sign), models.at[best, "name"]

    value = significant(values[best], 4)
    summary = f"{cited(name)} has the best {'validation ' * is_validated}{by.in_sentence}"
    if is_validated or by is not metric:
        summary += f", and a {'test ' * is_validated}{metric.in_sentence} of {value}."
    else:
        summary += f", {value}, which is optimistic because it selected the model."
    summary += " A table of scores gives no interval, so its lead may be sampling error."
    unknown = Interval(np.nan, np.nan, np.nan)
    return SelectionResult(
        title=f"The candidates, by {by.in_sentence}",
        summary=summary,
        table=ranked.reset_index(drop=True),
        notices=list(scope.data.problem.warnings),
        rests_on=describe(scope, len(ids)),
        model=name,
        model_id=best,
        goal=Goal(metric=metric.id),
        measure=metric.id,
        measure_name=metric.name,
        sign=metric.sign,
        ranked=ranked,
        outlook=Outlook(Interval(float(values[best]), np.nan, np.nan), np.nan, unknown, False),
        method="Upload these models' predictions to get intervals, a tie set and a threshold.",
        scored_on="the table's scores",
    )


def _table_metric(scope: Scope, asked: str | None) -> Metric:
    """Find a metric that the table holds. The default is log loss, or else its first."""
    available = {metric.id: metric for metric in scope.available_metrics}
    if not asked:
        return scope.registry[Goal.metric] if "MXE" in available else next(iter(available.values()))
    (metric,) = scope.registry.select([asked])
    if metric.base_id not in available:
        raise UnavailableError(
            f"{quoted(scope.data.problem.name)} has no scores on {metric.in_sentence}. "
            f"Choose from {listed(available)}."
        )
    return metric
