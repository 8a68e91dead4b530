"""The leaderboard, and what a rule does on the test rows, as tables."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.widgets import attributes, model_link, score, text_table
from metricspace.analyses.leaderboard import Outcome
from metricspace.analyses.results.selection import SelectionResult
from metricspace.metrics.decisions import Costs
from metricspace.wording import number, with_precision

MOST_LISTED = 500


def leaderboard_table(found: SelectionResult) -> Component:
    table, limited = found.ranked.head(MOST_LISTED), found.goal.bound and found.goal.bound.limited
    # A few far worse models must not squeeze the contenders into a corner.
    near = table[
        table["tied"] | table["picked"] | (np.arange(len(table)) < max(3, 0.75 * len(table)))
    ]
    ends = near[["value", "low", "high"]].stack().agg(["min", "max"]).tolist()
    pick = found.board.pick
    digits = len(with_precision(pick.value, pick.low, pick.high)[0].partition(".")[2])

    def cells(model: str, row: pd.Series, parameters: pd.Series) -> list[Any]:
        low, high = (number(row[each], digits) for each in ("low", "high"))
        standing = "Pick" if row["picked"] else "Tied" if row["tied"] else ""
        return [
            model_link(model, row["model"]),
            html.Span(standing, className=f"standing {standing.lower()}"),
            html.B(score(found.measure, row["value"], digits)),
            "" if np.isnan(row["low"]) else f"{low} to {high}",
            *([number(row[limited])] if limited else []),
            "" if np.isnan(row["value"]) else _whisker(row, ends, standing.lower()),
            row["calibration"].replace("none", "–").capitalize(),
            html.Span(
                ", ".join(f"{key}={_setting(each)}" for key, each in parameters.dropna().items()),
                className="dim",
            ),
        ]

    parameters = found.parameters
    header = ["Model", "Standing", found.axis_title.partition(" on the")[0], "95% interval"]
    header += [limited.capitalize()] if limited else []
    rest = ["← better" if found.sign < 0 else "better →", "Calibration", "Parameters"]
    rows = [cells(str(model), row, parameters.loc[model]) for model, row in table.iterrows()]
    last = None if parameters.shape[1] else -1
    listed = text_table(
        [*header, *rest][:last], [each[:last] for each in rows], numeric=range(2, len(header))
    )
    return html.Div(listed, className="leaderboard")


def outcome_tables(outcome: Outcome, costs: Costs | None) -> Component:
    """Show the confusion matrix beside its rates."""
    counts = outcome.counts

    def row(truth: str, *cells: tuple[Any, str]) -> Component:
        shown = (html.Td(f"{count:,.0f}", className=kind) for count, kind in cells)
        return html.Tr([html.Th(truth, scope="row"), *shown])

    header = html.Tr(
        [html.Td(), html.Th("Flagged", scope="col"), html.Th("Not flagged", scope="col")]
    )
    body = [
        row("Positive", (counts.tp, "right"), (counts.fn, "wrong")),
        row("Negative", (counts.fp, "wrong"), (counts.tn, "right")),
    ]
    figures = {name: with_precision(*vars(each).values()) for name, each in outcome.rates.items()}
    rates = [
        (name.capitalize(), html.B(value), f"{low} to {high}")
        for name, (value, low, high) in figures.items()
    ]
    rates += [("Cost a row", html.B(f"{costs.per_row(counts):.4g}"), "")] if costs else []
    matrix = html.Table([html.Thead(header), html.Tbody(body)], className="matrix")
    return html.Div([matrix, text_table(["Rate", "Value", "95% interval"], rates, numeric=(1, 2))])


def _whisker(row: pd.Series, ends: list[float], standing: str) -> Component:
    low, value, high = np.interp(
        row[["low", "value", "high"]].fillna(row["value"]).astype(float), ends, [0, 100]
    )
    line = html.I(style={"left": f"{low:.1f}%", "width": f"{high - low:.1f}%"})
    dot = html.B(style={"left": f"{value:.1f}%"})
    return html.Span([line, dot], className=f"whisker {standing}", **attributes(aria_hidden="true"))


def _setting(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
