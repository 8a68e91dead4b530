"""On which slices of the rows does a model fail?"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
from dash import html
from dash.development.base_component import Component

from components import pickers
from components.page import Query
from components.panels import View
from components.tabs import Tab
from components.widgets import message
from metricspace.analyses.scope import Selection
from metricspace.analyses.slices import COLUMNS, SlicesParams, SlicesResult
from metricspace.analyses.slices.definitions import slice_columns
from metricspace.plots.base import NARROW
from metricspace.server.context import current_explorer
from metricspace.wording import counted, number
from metricspace.workspace.error_analysis import run_slices
from metricspace.workspace.explorer import Explorer
from pages.errors import rows
from pages.errors.heading import SUBJECT, page, read_subject

TAB = Tab("slices", "By slice")
BY = pickers.Dropdown(
    "slice",
    "Slice by",
    lambda explorer, problem: {name: name for name in _columns(explorer, problem)},
    most=8,
    placeholder="All columns",
)
METRICS = replace(pickers.metrics_dropdown("judged", "Metrics", "Default metrics"), most=4)
BY.follow_problem()
METRICS.follow_problem()
CHOICES = (BY, METRICS, *SUBJECT)

MOST_LINES = 400
WIDTHS, NARROW_WIDTHS = (240, 150), (140, 110)  # pixels, of the labels and of each metric


@page.panel(
    "Scores by slice, with 95% intervals",
    *CHOICES,
    sized=True,
    leads=True,
    downloads=("csv", "latex"),
    tab=TAB,
)
def scores(*chosen: Any, width: int) -> View:
    result = sliced(*chosen)
    caption = "A filled marker is significantly worse than the other rows. Click one for its rows."
    drawn = result.shown(result.tables.scores)["column"].nunique()
    if hidden := result.table["column"].nunique() - drawn:
        caption += f" “Slice by” and the downloads have {counted(hidden, 'more column')}."
    method = (
        "Each slice is tested against the other rows, with Holm's correction over all slices, "
        "models and metrics. A faint marker has too few rows for an interval, and ↓ marks a metric "
        f"on which lower is better. {result.rests_on}"
    )
    labels, panel = NARROW_WIDTHS if width <= NARROW else WIDTHS
    least_width = labels + panel * len(result.metrics)
    table = result.details[[*COLUMNS, "threshold"]]
    caption = " ".join([caption, result.settings, *result.notices])
    return View(result.figure(width), table, caption, least_width, result, method=method)


@page.panel("The weakest slices", *CHOICES, graph=False, tab=TAB)
def weakest(*chosen: Any) -> View:
    result = sliced(*chosen)
    scores = result.tables.scores
    is_main = (scores["worse"] & (scores["explained_by"] == "")) | (scores["loses_to"] != "")
    # A slice that the search found is also scored on all its rows, if it is of one column.
    lines = scores[is_main].sort_values("source").drop_duplicates(["name", "model", "metric"])
    if lines.empty:
        none = message("No slice is significantly worse than the other rows.")
        return View(none, result.export(lines), method=result.search)
    lines = lines.sort_values("ratio", ascending=False)
    caption = f"Weak slices that overlap with these are left out. {result.settings}"
    return View(_gaps_table(result, lines), result.export(lines), caption, method=result.search)


@page.panel("Gaps to the other rows", *CHOICES, graph=False, tab=TAB)
def gaps(*chosen: Any) -> View:
    result = sliced(*chosen)
    lines = result.shown(result.tables.scores)
    caption = (
        "The constant model predicts the slice's class frequencies, as a baseline. "
        f"{result.settings} {_cut_short(lines)}"
    )
    return View(_gaps_table(result, lines), result.details, caption)


@page.panel("Calibration and errors", *CHOICES, graph=False, tab=TAB)
def mistakes(explorer: Explorer, selection: Selection, *chosen: Any) -> View:
    result = sliced(explorer, selection, *chosen)
    lines, header = result.shown(result.tables.errors), ["Accuracy", "Mean confidence", "Errors"]
    if explorer.catalog.problem(selection.problem).task.has_threshold:
        header = ["Prevalence", "Mean probability", "False negatives", "False positives"]

    def cells(row: Any) -> list[Any]:
        return [
            _percent(row.observed),
            _percent(row.predicted),
            _with(number(row.missed, 0), _percent(row.miss_rate)),
            _with(number(row.false_alarms, 0), _percent(row.false_alarm_rate)),
        ][: len(header)]

    caption = (
        "For a calibrated model the first two columns agree. Rates use any sample weights, and "
        f"counts do not. {result.settings} {_cut_short(lines)}"
    )
    return View(_table(result, lines, header, cells), result.errors, caption)


def cards(query: Query) -> list[Any]:
    fields = (control.field(query) for control in (BY, METRICS))
    return [scores.card(*fields), weakest.card(), gaps.card(), mistakes.card()]


def _columns(explorer: Explorer, problem: str) -> list[str]:
    return slice_columns(explorer.load(problem)) if problem else []


def sliced(
    explorer: Explorer, selection: Selection, by: tuple[str, ...], metrics: Any, *asked: Any
) -> SlicesResult:
    """Score the slices. Columns that were picked for another problem are ignored."""
    subject = read_subject(explorer, selection.problem, asked, most=2)
    by = tuple(name for name in by if name in _columns(explorer, selection.problem))
    usual = explorer.catalog.problem(selection.problem).task.slice_metrics
    metrics = metrics or tuple("log_loss" if each == "MXE" else each for each in usual)
    params = SlicesParams(by=by, model=subject.models)
    return run_slices(explorer, replace(subject.selection, metrics=metrics), params, subject.goal)


def _gaps_table(result: SlicesResult, lines: pd.DataFrame) -> Component:
    def cells(row: Any) -> list[Any]:
        return [
            result.metrics[row.metric].name,
            _verdict(row),
            _with(number(row.score), _span(row.low, row.high)),
            number(row.constant),
            number(row.others),
            _with(number(row.gap), _span(row.gap_low, row.gap_high)),
        ]

    header = ["Metric", "Verdict", "Score", "Constant model", "Other rows", "Gap"]
    return _table(result, lines, header, cells)


def _table(
    result: SlicesResult, lines: pd.DataFrame, header: list[str], cells: Callable[[Any], list[Any]]
) -> Component:
    """Group the lines under their slices. Up to four cells at the end of each are numbers."""
    several, names = len(result.models) > 1, result.models["name"]
    numbers, header = min(len(header), 4), [*["Model"] * several, *header]

    def line(kind: type[html.Td | html.Th], row: list[Any]) -> Component:
        is_number = (place >= len(header) - numbers for place in range(len(header)))
        classes = ("number" * each for each in is_number)
        return html.Tr([kind(cell, className=c) for cell, c in zip(row, classes, strict=True)])

    groups = []
    for _, own in lines.head(MOST_LINES).groupby("slice", sort=False):
        name, count, positives = own[["name", "rows", "positives"]].iloc[0]
        of_them = "" if pd.isna(positives) else f", {positives:,.0f} positive"
        held_out = ", not used by the search" * (own["source"].iloc[0] == "search")
        size = html.Span(f" {counted(count, 'row')}{of_them}{held_out}", className="dim")
        heading = html.Th(
            html.Span([name, size, _rows_button(own.iloc[0])]),
            colSpan=len(header),
            scope="rowgroup",
        )
        body = (
            line(html.Td, [html.Span(names[row.model], className="name")] * several + cells(row))
            for row in own.itertuples()
        )
        groups.append(html.Tbody([html.Tr(heading), *body]))
    table = html.Table([html.Thead(line(html.Th, header)), *groups])
    return html.Div(table, className="text-table slice-table", tabIndex=0)


def _rows_button(line: pd.Series) -> Component | None:
    if not line["where"] or current_explorer().catalog.user.view_only:
        return None
    only = json.dumps({"model": line["model"], "where": line["where"]})
    return rows.button("Show rows", f"Show the rows with {line['name']}", rows="errors", only=only)


def _verdict(row: Any) -> Any:
    shown = ["Worse"] * row.worse + [f"Loses to {row.loses_to}"] * bool(row.loses_to)
    if row.explained_by and not row.loses_to:
        return html.Span(f"Worse, explained by {row.explained_by}", className="name")
    if shown:
        return html.B("; ".join(shown), className="worse")
    untested = row.reason.capitalize() or "Not tested"
    return html.Span(untested if pd.isna(row.p) else "Not significantly worse", className="dim")


def _with(value: str, detail: str) -> Any:
    return (
        value if detail == "–" else html.Span([value, html.Span(f" ({detail})", className="dim")])
    )


def _span(low: float, high: float) -> str:
    return "–" if pd.isna(low) else f"{number(low)} to {number(high)}"


def _percent(share: float) -> str:
    return "–" if pd.isna(share) else f"{share:.{1 if share == 0 or share >= 0.01 else 2}%}"


def _cut_short(lines: pd.DataFrame) -> str:
    return f"The first {MOST_LINES} lines are shown." if len(lines) > MOST_LINES else ""


rows.open_rows_on_click(scores, "openSlice")
