"""On which slices of the rows does a model fail?"""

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
from components.widgets import metric_label
from metricspace.analyses.results.slices import SlicesResult
from metricspace.analyses.scope import Selection
from metricspace.analyses.slices import default_models, slice_columns
from metricspace.errors import UnavailableError
from metricspace.wording import counted, number
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models
from metricspace.workspace.slices import run_slices
from pages.errors.heading import MODELS, RETRAIN, page

TAB = Tab("slices", "By slice of the rows")
BY = pickers.Pick(
    "slice",
    "Slice by",
    lambda explorer, problem: {name: name for name in _columns(explorer, problem)},
    most=8,
    placeholder="All columns",
)
METRICS = replace(pickers.metrics_pick("judged", "Judge by", "The usual ones"), most=4)
BY.follow_problem()
METRICS.follow_problem()
CHOICES = (MODELS, BY, METRICS, RETRAIN.finished)

MOST_LINES = 400
LABELS_WIDTH, PANEL_WIDTH = 170, 150  # pixels


@page.panel(
    "Scores by slice, with 95% intervals", *CHOICES, leads=True, downloads=("csv", "latex"), tab=TAB
)
def scores(*chosen: Any) -> View:
    found = sliced(*chosen)
    key = (
        "A mark is filled where the slice is really worse than the other rows, allowing for all "
        "the slices, models and metrics, and faint where it has no interval. ↓ marks a loss, where "
        "less is better."
    )
    if hidden := found.table["column"].nunique() - len(found.drawn):
        key += (
            f" Shown are the columns with the clearest gaps; the answer and the downloads cover "
            f"{counted(hidden, 'more column')}, which “Slice by” offers."
        )
    width = LABELS_WIDTH + PANEL_WIDTH * len(found.metrics)
    return View(found.figure(), found.table, f"{key} {found.caption}", width, found)


@page.panel("The weakest slices, found by search", *CHOICES, graph=False, tab=TAB)
def weakest(*chosen: Any) -> View:
    found = sliced(*chosen)
    if found.weakest.empty:
        raise UnavailableError(f"No weak slice with enough rows was found. {found.search}")
    searched = found.scores[found.scores["searched"]]
    # The search's own metric tells of every slice, and the others only where they show something.
    told = searched["metric"].eq(next(iter(found.metrics))) | searched["worse"]
    lines = searched[told | (searched["loses_to"] != "")]
    return View(_gaps_table(found, lines), found.weakest, found.search)


@page.panel("Gaps to the other rows", *CHOICES, graph=False, tab=TAB)
def gaps(*chosen: Any) -> View:
    found = sliced(*chosen)
    lines = found.shown(found.scores)
    caption = (
        "The constant model gives each row its slice's shares of the classes. A slice whose own "
        f"constant model scores worse is harder to begin with. {_cut_short(lines)}"
    )
    return View(_gaps_table(found, lines), found.details, caption)


@page.panel("Calibration and mistakes", *CHOICES, graph=False, tab=TAB)
def mistakes(*chosen: Any) -> View:
    found = sliced(*chosen)
    lines = found.shown(found.sliced_errors)

    header = ["Share positive", "Mean prediction", "Positives missed", "False alarms"]
    shares = "Errors are shares of the slice's positives and of its negatives. "
    if lines["positives"].isna().all():  # there are many classes
        header, shares = ["Calls that are right", "Their mean probability", "Wrong calls"], ""

    def cells(row: Any) -> list[Any]:
        return [
            _percent(row.observed),
            _percent(row.predicted),
            _with(number(row.missed, 0), _percent(row.miss_rate)),
            _with(number(row.false_alarms, 0), _percent(row.false_alarm_rate)),
        ][: len(header)]

    caption = (
        "For a calibrated model the first two columns are alike; to test that, judge by ECE. "
        f"{shares}Shares follow any weights, and counts do not. {_cut_short(lines)}"
    )
    return View(_table(found, lines, header, cells), found.errors, caption)


def cards(query: Query) -> list[Any]:
    fields = (control.field(query) for control in (BY, METRICS))
    retrain = html.Div(RETRAIN.field(query), className="whole-row")
    return [scores.card(*fields, retrain), weakest.card(), gaps.card(), mistakes.card()]


def _columns(explorer: Explorer, problem: str) -> list[str]:
    return slice_columns(explorer.load(problem)) if problem else []


def sliced(
    explorer: Explorer,
    selection: Selection,
    picked: tuple[str, ...],
    by: tuple[str, ...],
    metrics: tuple[str, ...],
    _: str,
) -> SlicesResult:
    """Columns that were picked for another problem are passed over."""
    data = explorer.load(selection.problem)
    require_models(explorer, selection.problem, picked)
    by = tuple(name for name in by if name in slice_columns(data))
    selection = replace(selection, metrics=metrics)
    return run_slices(explorer, selection, by, picked or default_models(data, most=2))


def _gaps_table(found: SlicesResult, lines: pd.DataFrame) -> Component:
    def cells(row: Any) -> list[Any]:
        return [
            metric_label(found.metrics[row.metric]),
            _verdict(row),
            _with(number(row.score), _span(row.low, row.high)),
            number(row.constant),
            number(row.others),
            _with(number(row.gap), _span(row.gap_low, row.gap_high)),
        ]

    header = ["Metric", "Verdict", "Score", "Constant model", "Other rows", "Gap"]
    return _table(found, lines, header, cells)


def _table(
    found: SlicesResult, lines: pd.DataFrame, header: list[str], cells: Callable[[Any], list[Any]]
) -> Component:
    """Group the lines under their slices. Up to four cells at the end of each are numbers."""
    several, names = len(found.models) > 1, found.models["name"]
    numbers, header = min(len(header), 4), [*["Model"] * several, *header]

    def line(kind: type[html.Td | html.Th], row: list[Any]) -> Component:
        is_number = (place >= len(header) - numbers for place in range(len(header)))
        classes = ("number" * each for each in is_number)
        return html.Tr([kind(cell, className=c) for cell, c in zip(row, classes, strict=True)])

    groups = []
    for _, own in lines.head(MOST_LINES).groupby("slice", sort=False):
        name, rows, positives = own[["name", "rows", "positives"]].iloc[0]
        of_them = "" if pd.isna(positives) else f", {positives:,.0f} positive"
        size = html.Span(f" {counted(rows, 'row')}{of_them}", className="dim")
        heading = html.Th(html.Span([name, size]), colSpan=len(header), scope="rowgroup")
        body = (
            line(html.Td, [html.Span(names[row.model], className="name")] * several + cells(row))
            for row in own.itertuples()
        )
        groups.append(html.Tbody([html.Tr(heading), *body]))
    table = html.Table([html.Thead(line(html.Th, header)), *groups])
    return html.Div(table, className="text-table slice-table", tabIndex=0)


def _verdict(row: Any) -> Any:
    shown = ["Worse"] * row.worse + [f"Loses to {row.loses_to}"] * bool(row.loses_to)
    if shown:
        return html.B("; ".join(shown), className="worse")
    untested = row.reason.capitalize() or "Too few other rows"
    return html.Span(untested if pd.isna(row.p) else "Not shown worse", className="dim")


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
