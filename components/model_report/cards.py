"""The parts of a model's report that are text and tables."""

import json
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.widgets import (
    address,
    attributes,
    message,
    model_link,
    score,
    text_table,
)
from metricspace.analyses.behaviour import Facts
from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.diagnosis_text import Diagnosis
from metricspace.analyses.recalibration import Recalibration, Version, log_loss
from metricspace.analyses.standings import Intervals, Spread, Standings
from metricspace.analyses.stored_rules import describe_members
from metricspace.metrics.registry import Metric
from metricspace.plots.palette import FAMILIES
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model
from metricspace.wording import number, ordinal

ADD_BUTTON = "add-calibrated"
LONGEST_IN_TILE = 30  # characters


def diagnosis_text(diagnosis: Diagnosis, versions_id: str) -> list[Component]:
    """Lay out a diagnosis. A recommended calibration links to the card `versions_id`."""
    headline: list[Any] = [diagnosis.headline]
    if diagnosis.recommends:
        headline += [" ", html.A("See the calibrated versions ↓", href=f"#{versions_id}")]
    return [
        html.P(headline, className="headline"),
        *(html.P(remark, className="aside") for remark in diagnosis.remarks),
        *(message(warning, "warning") for warning in diagnosis.warnings),
    ]


def score_table(
    placed: Standings, intervals: Intervals | None, metrics: Mapping[str, Metric]
) -> Component:
    """Tabulate a model's scores, leaving out the columns that would be empty."""
    table = placed.with_intervals(intervals)
    digits = {
        metric: _digits(table.loc[metric], placed.spreads.get(metric)) for metric in table.index
    }

    def values(column: str) -> list[str]:
        return [number(value, digits[metric]) for metric, value in table[column].items()]

    def ranges(low: str, high: str) -> list[str]:
        pairs = zip(table[low].isna(), values(low), values(high), strict=True)
        return ["–" if missing else f"{start} to {end}" for missing, start, end in pairs]

    columns: dict[str, list[Any]] = {
        "Metric": [_name(metrics[metric]) for metric in table.index],
        "Score": [html.B(score(key, value, digits[key])) for key, value in table["score"].items()],
    }
    if intervals is not None:
        columns["95% CI"] = ranges("low", "high")
    if intervals is not None and intervals.folds:
        columns[f"Over {intervals.folds} folds"] = ranges("fold_low", "fold_high")
    if table["constant"].notna().any():
        columns["Constant model"] = values("constant")
    if table["scaled"].notna().any():
        columns[placed.scaling.capitalize()] = [number(value, 2) for value in table["scaled"]]
    if placed.others:
        columns["Percentile"] = [
            "–" if math.isnan(each) else ordinal(each) for each in table["percentile"]
        ]
    numeric = range(1, len(columns))
    if placed.others:
        columns["Others, worse to better"] = [
            _strip(placed.spreads.get(metric), metrics[metric], digits[metric])
            for metric in table.index
        ]
    rows = zip(*columns.values(), strict=True)
    return html.Div(text_table(list(columns), rows, numeric=numeric), className="score-table")


def undefined_notes(table: pd.DataFrame, metrics: Mapping[str, Metric]) -> list[str]:
    lacking = table[table["undefined"] != ""].groupby("undefined", sort=False).groups
    return [
        f"No {', '.join(metrics[key].in_sentence for key in ids)}: {reason}."
        for reason, ids in lacking.items()
    ]


def fact_tiles(facts: Facts) -> Component:
    top = f"in the top {100 * facts.top:.3g}%"
    size = facts.size
    rate, effective = f"{_percent(size.positive_rate)} of rows", ""
    expected = f"{size.positives:,} observed, {number(facts.expected_rate * size.rows, 0)} expected"
    if size.is_weighted:
        rate = f"{_percent(size.positive_rate)} of the weight"
        effective = f"weighted; the effective size is {size.effective_size:,.0f}"
        expected = (
            f"{_percent(size.positive_rate)} observed, {_percent(facts.expected_rate)} expected"
        )
    tiles = [
        ("Test rows", f"{size.rows:,}", effective),
        ("Positives", f"{size.positives:,}", rate),
        (f"Precision {top}", _percent(facts.top_precision), "of those rows are positive"),
        (f"Recall {top}", _percent(facts.top_recall), "of the positives are in those rows"),
        (
            "Observed / expected",
            number(facts.observed_over_expected, 2).replace("inf", "∞"),
            "needs probabilities" if math.isnan(facts.expected_rate) else expected,
        ),
        (
            "Calibration slope",
            number(facts.slope, 2),
            facts.why_no_slope or "1 is ideal; below 1 is overconfident",
        ),
    ]
    return html.Dl(
        [
            html.Div([html.Dt(name), html.Dd([html.B(value), html.Span(note, className="dim")])])
            for name, value, note in tiles
        ],
        className="tiles",
    )


def version_list(
    offered: Recalibration, loss: float, *, writable: bool, downloadable: bool
) -> Component:
    def actions(version: Version) -> list[Any]:
        method = METHODS[version.calibration]
        if version.model_id:
            download = download_link(version.model_id, f"Download the predictions of {method}")
            return [model_link(version.model_id, "Report"), download if downloadable else None]
        if not writable:
            return []
        button = html.Button(
            "Add and download",
            id={"type": ADD_BUTTON, "calibration": version.calibration},
            className="quiet recommended" if version == offered.recommended else "quiet",
            **attributes(aria_label=f"Add and download {method}"),
        )
        return [button]

    def name(version: Version) -> list[Any]:
        badge = html.Span("Recommended", className="badge")
        return [METHODS[version.calibration], badge if version == offered.recommended else None]

    rows = [
        (name(each), log_loss(each.loss), html.Div(actions(each), className="actions"))
        for each in offered.versions
    ]
    header = ["Version", "Held-out log loss", html.Span("Actions", className="unseen")]
    return text_table(header, [("Uncalibrated", log_loss(loss), ""), *rows], numeric=[1])


def download_link(model_id: str, label: str, text: str = "Download") -> Component:
    href = address(f"/api/v1/models/{model_id}/predictions.csv")
    return html.A(text, href=href, download="", **attributes(aria_label=label))


def parameters_of(data: ProblemData, model: Model) -> dict[str, Any]:
    """Gather a model's parameters and seed. Weights stored by model id are listed by name."""
    settings = {**model.params, **({} if model.seed is None else {"seed": model.seed})}
    if model.origin == "ensemble" and isinstance(settings.get("weights"), dict):
        weights = pd.Series(settings.pop("weights"), dtype=float).sort_values(ascending=False)
        names = data.table.models["name"].reindex(weights.index).fillna("a deleted model")
        settings["members"] = describe_members(names, weights)
    return settings


def parameter_table(settings: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({"parameter": list(settings), "value": map(_as_text, settings.values())})


def parameter_list(settings: Mapping[str, Any]) -> Component:
    """Show parameters as tiles, with rounded numbers. A long value gets a whole line."""
    tiles = []
    for name, value in settings.items():
        text = f"{value:.6g}" if isinstance(value, float) else _as_text(value)
        width = "long" * (len(text) > LONGEST_IN_TILE)
        tiles.append(html.Div([html.Dt(name), html.Dd(text)], className=width))
    return html.Dl(tiles, className="tiles settings")


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _name(metric: Metric) -> Component:
    dot = html.Span(className="dot", style={"background": FAMILIES[metric.family].colour})
    return html.Span([dot, metric.name], title=metric.summary)


def _digits(row: pd.Series, spread: Spread | None) -> int:
    """Count the decimals that show both the score and the differences between the models."""
    sizes = [abs(row["score"]) / 10, *([abs(spread.best - spread.worst) / 5] if spread else [])]
    needed = [math.ceil(-math.log10(size)) for size in sizes if size > 0]
    return min(max([0 if abs(row["score"]) >= 1000 else 3, *needed]), 6)


def _strip(spread: Spread | None, metric: Metric, digits: int) -> Component | str:
    if spread is None:
        return ""
    tallest, colour = max(spread.counts), FAMILIES[metric.family].colour
    # One clipped shape, since one element per bar would come to 600 for 24 metrics.
    width = 100 / len(spread.counts)
    corners = ", ".join(
        f"{width * (bar + side):.1f}% {100 - (8 + 92 * count / tallest if count else 0):.0f}%"
        for bar, count in enumerate(spread.counts)
        for side in (0, 1)
    )
    shape = {"clipPath": f"polygon(0 100%, {corners}, 100% 100%)", "background": colour}
    worst, best = number(spread.worst, digits), number(spread.best, digits)
    if spread.has_worse:
        worst = f"{'≤' if metric.higher_is_better else '≥'} {worst}"
    bars = html.Span(
        [html.I(style=shape), html.Span("★", style={"left": f"{spread.place:.1%}"})],
        className="bars",
        role="img",
        **attributes(
            aria_label=f"The other models' {metric.in_sentence} runs from {worst} to {best}"
        ),
    )
    return html.Span([html.Span(worst), bars, html.Span(best)], className="strip")


def _percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.3g}%"
