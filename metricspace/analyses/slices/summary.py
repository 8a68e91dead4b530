"""The sentences that state what the slices show."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from metricspace.analyses.slices.tables import Tables
from metricspace.metrics.registry import Metric
from metricspace.wording import cited, counted, listing, number

MOST_NAMED = 3
LONGEST_NAME = 120


def summarize(tables: Tables, names: pd.Series, metrics: Mapping[str, Metric]) -> str:
    """Name the main weak slices, and any in which the better model loses."""
    scores, cite = tables.scores, names.map(cited)
    worse = scores[scores["worse"]].sort_values("ratio", ascending=False)
    failing = list(worse["model"].unique())
    most = max(MOST_NAMED + 1 - len(failing), 1)
    clauses = [
        f"{cite[model]} is significantly worse for "
        + _main_slices(worse[worse["model"] == model], metrics, most)
        for model in failing[:2]
    ]
    if others := len(failing[2:]):
        clauses.append(f"there are weak slices for {counted(others, 'other model')} too")
    sentences = ["; ".join(clauses) or _nothing_found(scores, cite, metrics)]
    if len(tables.reversals):
        first: Any = next(tables.reversals.itertuples())
        sentences.append(
            f"{cite[first.winner]} beats {cite[first.loser]} overall on "
            f"{metrics[first.metric].in_sentence}, yet loses to it for {_name(first)} "
            f"({_against(first.winner_score, first.loser_score)})"
        )
    return f"{'. '.join(sentences)}."


def notices(scores: pd.DataFrame, metrics: Mapping[str, Metric]) -> Iterator[str]:
    """Say how many weak slices overlap the main ones, and why any scores are missing."""
    worse = scores[scores["worse"]].drop_duplicates(["model", "name"])
    if explained := int((worse["explained_by"] != "").sum()):
        yield f"Overlap explains {explained:,} of the {len(worse):,} weak slices."
    lacking = scores[(scores["reason"] != "") & (scores["source"] == "column")]
    for (is_undefined, reason), own in lacking.groupby([lacking["score"].isna(), "reason"]):
        slices = own["name"].unique()
        where = slices[0] if len(slices) == 1 else counted(len(slices), "slice")
        named = listing([metrics[each].in_sentence for each in own["metric"].unique()])
        yield f"{'Undefined' if is_undefined else 'No interval'} for {where}: {named} ({reason})."


def _main_slices(worse: pd.DataFrame, metrics: Mapping[str, Metric], most: int) -> str:
    """Name the clearest slices that no other explains, each with the first metric it fails on."""
    main = worse[worse["explained_by"] == ""]
    # A slice that explains many others comes first.
    explains = main["name"].map(worse["explained_by"].value_counts()).fillna(0)
    order = main.loc[explains.sort_values(ascending=False, kind="stable").index, "name"].unique()
    lines = main.assign(place=main["metric"].map(list(metrics).index))
    lines = (
        lines.sort_values(["place", "source"]).drop_duplicates("name").set_index("name", drop=False)
    )
    rows: list[Any] = list(lines.loc[order[:most]].itertuples())
    return listing(
        [
            f"{_name(row)} ({metrics[row.metric].in_sentence} {_against(row.score, row.others)}"
            f"{' elsewhere' * (row is rows[0])})"
            for row in rows
        ]
    )


def _nothing_found(scores: pd.DataFrame, cite: pd.Series, metrics: Mapping[str, Metric]) -> str:
    if (tested := scores.dropna(subset="p")).empty:
        return "No slice can be tested: each needs more rows, inside it or outside it"
    none = "No slice is significantly worse than the other rows"
    nearest: Any = next(tested.nlargest(1, "ratio").itertuples())
    if nearest.ratio <= 0:
        return none
    whose = f" of {cite[nearest.model]}" * (len(cite) > 1)
    growth = max(2, float(f"{nearest.growth:.1g}"))
    return (
        f"{none}. For {_name(nearest)}, the {metrics[nearest.metric].in_sentence}{whose} could "
        f"still be worse by {nearest.reach:.2g}; detecting the observed gap would take about "
        f"{growth:,.0f} times as many rows"
    )


def _name(row: Any) -> str:
    return row.name if len(row.name) <= LONGEST_NAME else f"{row.name[:LONGEST_NAME]}…"


def _against(first: float, second: float) -> str:
    digits = next((d for d in range(2, 6) if abs(first - second) >= 5 / 10**d), 6)
    return f"{number(first, digits)} against {number(second, digits)}"
