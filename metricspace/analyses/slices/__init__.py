"""Where does a model fail? Its scores on slices of the rows, and which are significantly worse."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.compare.sides import MOST_MODELS, with_unique_names
from metricspace.analyses.parameters import Names, Parameters
from metricspace.analyses.result import WIDTH, Result, describe, with_names
from metricspace.analyses.scope import Scope
from metricspace.analyses.slices import privacy, summary
from metricspace.analyses.slices.definitions import (
    Slice,
    counted_rows,
    cut_of,
    require_columns,
    search,
    slice_columns,
)
from metricspace.analyses.slices.tables import Scorer, Tables
from metricspace.analyses.spreadsheet import to_csv
from metricspace.analyses.thresholds import (
    at_thresholds,
    default_models,
    describe_thresholds,
    thresholds_of,
)
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.metrics.registry import Metric
from metricspace.plots.base import NARROW, Figure
from metricspace.plots.slices import slices_figure
from metricspace.stats.bootstrap import describe_resampling
from metricspace.stats.slicing import COMMON_VALUES, Cut
from metricspace.wording import counted, listing

COLUMNS = ["column", "value", "model", "metric", "rows", "score", "low", "high"]
DETAILS = [*COLUMNS, "positives", "constant", "others", "gap", "gap_low", "gap_high", "worse"]
DETAILS += ["loses_to", "reason", "explained_by", "threshold"]
ERRORS = ["column", "value", "model", "rows", "positives", "observed", "predicted", "missed"]
ERRORS += ["miss_rate", "false_alarms", "false_alarm_rate", "threshold"]
MOST_DRAWN = 30  # slices, unless the columns were named


class SlicesParams(Parameters):
    by: Names = ()
    """The columns to slice by. Default: all."""
    model: Names = ()
    """One to eight models' ids or names."""


@dataclass(kw_only=True, eq=False, repr=False)
class SlicesResult(Result):
    details: pd.DataFrame
    weakest: pd.DataFrame  # the same columns, for the slices that the search found
    errors: pd.DataFrame
    tables: Tables  # all of those by model id, with what the page needs
    drawn: list[int]  # the slices in the figure, in its order
    models: pd.DataFrame  # by id: name, learner, threshold
    metrics: dict[str, Metric]
    search: str  # how the search went, or why there was none

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """Keep the rows of the slices that are drawn, in the figure's order."""
        own = table[table["slice"].isin(self.drawn)]
        return own.sort_values("slice", key=lambda own: own.map(self.drawn.index), kind="stable")

    def export(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Give some rows of `tables.scores` in the form of `details`."""
        return _named(scores, self.models)[DETAILS]

    def figure(self, width: int = WIDTH) -> Figure:
        scores = self.shown(self.tables.scores)
        return slices_figure(scores, self.models, self.metrics, is_narrow=width <= NARROW)

    def _to_csv(self) -> str:
        return to_csv(self.details[[*COLUMNS, "threshold"]])

    def _for_reading(self) -> pd.DataFrame:
        return with_names(self.table, self.metrics)


def run(
    scope: Scope, params: SlicesParams, goal: Goal | None = None, hides_rows: bool = False
) -> SlicesResult:
    """Score models on each slice of the columns, and on the weakest slices that a search finds.

    With `hides_rows`, nothing in the result gives a single row away.
    """
    scope = scope.describing().with_selection(
        metrics=scope.selection.metrics or scope.task.slice_metrics
    )
    data, models = scope.data, params.model or default_models(scope, goal, MOST_MODELS)
    if len(models) > MOST_MODELS:
        raise InputError(f"Choose 1 to {MOST_MODELS} models to slice, not {len(models)}.")
    predictions = at_thresholds(scope, models, goal)
    require_columns(data, params.by)
    test, notices = counted_rows(predictions.test), []
    cuts = [cut_of(data, name) for name in dict.fromkeys(params.by or slice_columns(data))]
    codes = {cut.column: np.unique(test.gather(cut.codes["test"])).tolist() for cut in cuts}
    if hides_rows:
        visible = privacy.visible_codes([cut_of(data, name) for name in slice_columns(data)], test)
        withheld = sum(len(own) - len(visible[name]) for name, own in codes.items())
        cuts, codes = [cut.without_edges() for cut in cuts], visible
        notices += [privacy.NOTICE]
        notices += [f"Withheld to protect single rows: {counted(withheld, 'slice')}."] * bool(
            withheld
        )
    if not (slices := [Slice.of((cut, code)) for cut in cuts for code in codes[cut.column]]):
        raise UnavailableError("These slices are withheld, since they could give away single rows.")

    scorer, how = Scorer(predictions, scope.metrics), privacy.NOTICE
    scorer.add(test, slices, "column")
    if not hides_rows:
        try:
            held_out, weakest, how = search(data, predictions, scope.metrics[0], cuts)
            scorer.add(held_out, weakest, "search")
        except UnavailableError as error:
            how = str(error)
    drawn, pooled = _to_draw(scorer, cuts, math.inf if params.by else MOST_DRAWN)
    scorer.add(test, pooled, "pooled")

    described = with_unique_names(predictions.models).assign(threshold=thresholds_of(predictions))
    names, tables = described["name"], scorer.tested()
    scores = tables.scores.assign(
        loses_to=list(_loses_to(tables, names)),
        explained_by=scorer.explanations(tables.scores, test),
    )
    tables = replace(tables, scores=scores)
    if hides_rows:
        tables = privacy.rounded(tables)
    details = _named(tables.scores.query("source == 'column'"), described)[DETAILS]
    judged_at = describe_thresholds(list(names), list(described["threshold"]), goal)
    notices += summary.notices(tables.scores, scope.legend)
    if not params.model and len(models) < data.table.models["has_predictions"].sum():
        which = "the selected model" if goal else "one of the models"
        notices.append(f"No model was named, so this covers {which}.")
    return SlicesResult(
        title="Test scores by slice, with 95% intervals",
        summary=summary.summarize(tables, names, scope.legend),
        table=details[COLUMNS],
        rests_on=f"{describe(scope, len(names))} {describe_resampling(predictions.test)}",
        notices=[*notices, *data.problem.warnings],
        details=details,
        weakest=_named(tables.scores.query("source == 'search'"), described)[DETAILS],
        errors=_named(tables.errors.query("source == 'column'"), described)[ERRORS],
        tables=tables,
        drawn=drawn,
        models=described,
        metrics=scope.legend,
        search=how,
        settings=judged_at,
    )


def _named(table: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """Replace each model's id with its name, and add its threshold."""
    own = table.reset_index(drop=True)
    ids = own["model"]
    return own.assign(model=ids.map(models["name"]), threshold=ids.map(models["threshold"]))


def _loses_to(tables: Tables, names: pd.Series) -> Iterator[str]:
    """Name, for each score, the models that beat it in its slice and lose to it overall."""
    losers: dict[tuple, list[str]] = {}
    for row in tables.reversals.itertuples():
        losers.setdefault((row.slice, row.winner, row.metric), []).append(names[row.loser])
    for key in tables.scores[["slice", "model", "metric"]].itertuples(index=False, name=None):
        yield listing(losers.get(key, []))


def _to_draw(scorer: Scorer, cuts: Sequence[Cut], most: float) -> tuple[list[int], list[Slice]]:
    """Choose about `most` slices to draw, by whole columns, those with the clearest gaps first.

    A column of many values keeps its weak and its largest slices, and the others are pooled. Gives
    the slices' numbers, and the pooled slices, which are numbered as if added to the scorer.
    """
    scores = scorer.tested().scores.query("source == 'column'")
    slices = scores.groupby(["column", "slice"], sort=False)[["worse", "rows", "ratio"]].max()
    cuts = [cut for cut in cuts if cut.column in slices.index]
    if len(slices) > most:
        clearest = slices["ratio"].fillna(-np.inf).groupby("column").max()
        cuts.sort(key=lambda cut: -clearest[cut.column])
    drawn: list[int] = []
    pooled: list[Slice] = []
    for cut in cuts:
        numbers = slices.loc[cut.column].sort_values(["worse", "rows"], ascending=False).index
        count = len(numbers) if cut.is_time or len(numbers) <= COMMON_VALUES + 2 else COMMON_VALUES
        if drawn and len(drawn) + count > most:
            break
        drawn += sorted(numbers[:count])
        if rest := tuple(scorer.slices[each].terms[0][1][0] for each in numbers[count:]):
            drawn.append(len(scorer.slices) + len(pooled))
            pooled.append(Slice(((cut, rest),)))
    return drawn, pooled
