"""The result of scoring models on slices of the rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.analyses.slices import Slices, default_models, slice_models
from metricspace.plots.base import Figure
from metricspace.plots.slices import slices_figure
from metricspace.stats.bootstrap import describe_resampling
from metricspace.wording import counted, listing, number

COLUMNS = ["column", "value", "model", "metric", "rows", "score", "low", "high"]
DETAILS = [*COLUMNS, "positives", "constant", "others", "gap", "gap_low", "gap_high", "worse"]
DETAILS += ["loses_to", "reason"]
ERRORS = ["column", "value", "model", "rows", "positives", "observed", "predicted", "missed"]
ERRORS += ["miss_rate", "false_alarms", "false_alarm_rate"]
MOST_DRAWN = 30  # slices, unless the columns were named
MOST_NAMED = 3
LONGEST_NAME = 120


class SlicesResult(Result):
    title = "Test scores by slice, with 95% intervals"

    def __init__(
        self, scope: Scope, by: Sequence[str] = (), models: Sequence[str] = (), fewest_rows: int = 1
    ) -> None:
        scope = scope.but(metrics=scope.selection.metrics or scope.task.slice_metrics)
        data, self.metrics = scope.data, scope.legend
        predictions = gather_predictions(data, models or default_models(data))
        found = slice_models(predictions, scope.metrics, by, fewest_rows)
        self.models, self.search = found.models, found.search
        self.scores = scores = found.scores.assign(loses_to=_losses(found))

        self.details = self._named(scores[~scores["searched"]], DETAILS)
        self.weakest = self._named(scores[scores["searched"]], DETAILS)
        self.errors = self._named(found.errors[~found.errors["searched"]], ERRORS)
        self.table = self.details[COLUMNS]
        self.drawn = _drawn_columns(scores[~scores["searched"]], math.inf if by else MOST_DRAWN)
        self.sliced_errors = found.errors

        self.summary = _summary(found)
        self.rests_on = (
            f"{describe(scope, len(self.models))} {describe_resampling(predictions.test)}"
        )
        self.notices = [*found.notices, *_reasons(self.details), *data.problem.warnings]
        if not models and (count := data.table.models["has_predictions"].sum()) > len(self.models):
            self.notices.append(f"Of {count:,} models one stands in, since none was named.")

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """Keep the slices that the figure draws, in its order."""
        own = table[~table["searched"] & table["column"].isin(self.drawn)]
        return own.sort_values("column", key=lambda c: c.map(self.drawn.index), kind="stable")

    def figure(self, width: int = WIDTH) -> Figure:
        return slices_figure(self.shown(self.scores), self.models, self.metrics)

    def _named(self, table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        named = table.assign(model=table["model"].map(self.models["name"]))
        return named[columns].reset_index(drop=True)


def _losses(found: Slices) -> list[str]:
    """Name, for each score, the models that it loses to there and beats overall."""
    losers: dict[tuple, list[str]] = {}
    for row in found.reversals.itertuples():
        name = found.models.at[row.loser, "name"]
        losers.setdefault((row.slice, row.winner, row.metric), []).append(str(name))
    keys = found.scores[["slice", "model", "metric"]].itertuples(index=False, name=None)
    return [listing(losers.get(key, [])) for key in keys]


def _drawn_columns(scores: pd.DataFrame, most: float) -> list[str]:
    """Take all the columns if their slices are few, or else those with the clearest gaps."""
    columns = scores.groupby("column", sort=False).agg(
        slices=("slice", "nunique"), ratio=("ratio", "max")
    )
    if columns["slices"].sum() > most:
        columns = columns.sort_values("ratio", ascending=False, kind="stable")
        columns = columns[columns["slices"].cumsum() <= most]
    return list(columns.index)


def _reasons(details: pd.DataFrame) -> Iterator[str]:
    lacking = details[details["reason"] != ""]
    for (is_undefined, reason), own in lacking.groupby([lacking["score"].isna(), "reason"]):
        slices = own[["column", "value"]].drop_duplicates()
        where = counted(len(slices), "slice")
        if len(slices) == 1:
            where = "{} = {}".format(*slices.iloc[0])
        what = "Undefined" if is_undefined else "No interval"
        yield f"{what} for {where}: {', '.join(own['metric'].unique())} ({reason})."


def _summary(found: Slices) -> str:
    names = {key: f"“{name}”" for key, name in found.models["name"].items()}
    worse = found.scores[found.scores["worse"]].sort_values("ratio", ascending=False)
    failing, metrics = list(worse["model"].unique()), list(found.scores["metric"].unique())
    worse = worse.sort_values("metric", key=lambda ids: ids.map(metrics.index), kind="stable")
    clauses = [
        f"{names[model]} is really worse for "
        + _slices(worse[worse["model"] == model], MOST_NAMED if len(failing) == 1 else 2)
        for model in failing[:2]
    ]
    if others := [names[model] for model in failing[2:]]:
        clauses.append(f"{listing(others)} {'has' if len(others) == 1 else 'have'} such slices too")
    clauses = clauses or [_nothing_shown(found.scores, names)]
    if len(reversals := found.reversals):
        first = reversals.iloc[0]
        same = reversals[reversals.eq(first)[["winner", "loser", "metric"]].all(axis=1)]
        where = [
            f"{_name(row)} ({_against(row.winner_score, row.loser_score)})"
            for row in same.drop_duplicates("name").itertuples()
        ]
        clauses.append(
            f"{names[first['winner']]} beats {names[first['loser']]} overall on {first['metric']}, "
            f"yet loses to it for {_some(where, 2)}"
        )
    return f"{'; '.join(clauses)}."


def _slices(worse: pd.DataFrame, most: int) -> str:
    """Name one model's worse slices: any searched pair, then the clearest of each metric."""
    is_new = worse["searched"] & ~worse["name"].isin(worse.loc[~worse["searched"], "name"])
    listed = worse[~worse["searched"]]
    turn = listed.groupby("metric").cumcount().sort_values(kind="stable")
    searched = worse[is_new].sort_values("slice", kind="stable")
    ordered = pd.concat([searched[:1], listed.loc[turn.index], searched[1:]])
    words = [
        f"{_name(row)} ({row.metric} {_against(row.score, row.others)}{' elsewhere' * (not place)})"
        for place, row in enumerate(ordered.drop_duplicates("name").itertuples())
    ]
    return _some(words, most)


def _nothing_shown(scores: pd.DataFrame, names: Mapping[Any, str]) -> str:
    if (tested := scores.dropna(subset="p")).empty:
        return "No slice can be judged, since each needs enough rows both in it and outside it"
    none = "No slice is shown to be worse than the other rows"
    nearest: Any = next(tested.nlargest(1, "ratio").itertuples())
    if nearest.ratio <= 0:
        return none
    whose = f" of {names[nearest.model]}" * (len(names) > 1)
    growth = max(2, float(f"{nearest.growth:.1g}"))
    return (
        f"{none}; for {_name(nearest)}, which comes nearest, the {nearest.metric}{whose} could "
        f"still be worse by {nearest.reach:.2g}, and about {growth:,.0f} times the rows would tell"
    )


def _name(row: Any) -> str:
    return row.name if len(row.name) <= LONGEST_NAME else f"{row.name[:LONGEST_NAME]}…"


def _against(first: float, second: float) -> str:
    digits = next((d for d in range(2, 6) if abs(first - second) >= 5 / 10**d), 6)
    return f"{number(first, digits)} against {number(second, digits)}"


def _some(words: Sequence[str], most: int) -> str:
    more = len(words) - most
    return listing([*words[:most], *[counted(more, "more slice")] * (more > 0)])
