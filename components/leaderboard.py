"""The leaderboard, and a rule with what it does on the test rows."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.widgets import attributes, model_link, score, text_table
from metricspace.analyses.rule_code import as_python
from metricspace.analyses.rules import Rule
from metricspace.analyses.select import SelectionResult
from metricspace.metrics.decisions import RATES
from metricspace.metrics.ranking import Confusion
from metricspace.metrics.registry import Metric
from metricspace.stats.draws import Interval
from metricspace.wording import number, significant, with_precision

MOST_PARAMETERS = 30


def leaderboard_table(result: SelectionResult, order: str, most: int) -> Component:
    """List the first models. `order` is a column's name, after "+" for ascending or "-"."""
    ranked, goal = result.ranked, result.goal
    table, estimate = _sorted(ranked, order).head(most), result.outlook.estimate
    digits = len(with_precision(*vars(estimate).values())[0].partition(".")[2])
    has_intervals = ranked["low"].notna().any()
    digits = digits if has_intervals else max(digits, 4)
    # A few far worse models must not squeeze the contenders into a corner.
    near = ranked[ranked["tied"] | (np.arange(len(ranked)) < max(3, 0.75 * len(ranked)))]
    ends = near[["value", "low", "high"]].stack().agg(["min", "max"]).tolist()

    def heading(label: str, column: str) -> Component:
        is_sorted = order[1:] == column
        arrow = {"+": " ↑", "-": " ↓"}.get(order[:1], "") * is_sorted
        following = ("-" if is_sorted and order[0] == "+" else "+") + column
        return html.Button(label + arrow, title="Sort", **attributes(data_sort=following))

    rows = [row for _, row in table.iterrows()]
    values = [html.B(score(result.measure, row["value"], digits)) for row in rows]
    columns: list[tuple[Any, list[Any], bool]] = [  # heading, cells, and whether they are numbers
        (
            heading("Model", "model"),
            [model_link(str(row.name), row["model"]) for row in rows],
            False,
        ),
        ("Status", [_status(row, result) for row in rows], False),
        (heading(result.measure_name, "value"), values, True),
    ]
    if has_intervals:
        columns.append(("95% CI", [_interval(row, digits) for row in rows], True))
        if goal.bound and (limited := goal.bound.limited) in table:
            name = RATES[limited].name
            columns.append((heading(name, limited), list(map(number, table[limited])), True))
        direction = "← better" if result.sign < 0 else "better →"
        columns.append((direction, [_whisker(row, ends) for row in rows], False))
        methods = table["calibration"].replace("none", "–").str.capitalize()
        columns.append((heading("Calibration", "calibration"), list(methods), False))
    for name, own in list(result.parameters.items())[:MOST_PARAMETERS]:
        is_number = pd.api.types.is_numeric_dtype(own)
        columns.append((heading(str(name), str(name)), list(map(_setting, table[name])), is_number))
    header, cells, are_numbers = zip(*columns, strict=True)
    listed = text_table(header, zip(*cells, strict=True), numeric=np.flatnonzero(are_numbers))
    return html.Div(listed, className="leaderboard")


def confusion_table(counts: Confusion) -> Component:
    def row(truth: str, *cells: tuple[Any, str]) -> Component:
        shown = (html.Td(f"{count:,.0f}", className=kind) for count, kind in cells)
        return html.Tr([html.Th(truth, scope="row"), *shown])

    predicted = (html.Th(f"Predicted {each}", scope="col") for each in ("positive", "negative"))
    body = [
        row("Positive", (counts.tp, "right"), (counts.fn, "wrong")),
        row("Negative", (counts.fp, "wrong"), (counts.tn, "right")),
    ]
    head = html.Thead(html.Tr([html.Td(), *predicted]))
    return html.Table([head, html.Tbody(body)], className="matrix")


def estimates_table(title: str, estimates: dict[str, Interval]) -> Component:
    figures = {name: with_precision(*vars(each).values()) for name, each in estimates.items()}
    rows = [
        (name, html.B(value), f"{low} to {high}") for name, (value, low, high) in figures.items()
    ]
    return text_table([title, "Value", "95% CI"], rows, numeric=(1, 2))


def expectations_table(rule: Rule, metrics: list[Metric]) -> Component:
    known = rule.expected.by_measure if rule.expected else {}
    estimates = {each.name: known[each.id].interval for each in metrics if each.id in known}
    return estimates_table("Expected on new data", estimates)


def rule_view(rule: Rule, *beside: Component) -> Component:
    """Show a rule's steps in words, beside the whole of its Python and its JSON."""
    conversion = rule.conversion.describe()
    facts = {"Input": "The members' outputs" if len(rule.inputs) > 1 else "The model's output"}
    if not rule.members:
        facts["Input"] = conversion[0].upper() + conversion[1:]
    if rule.classes:
        facts["Classes"] = ", ".join(rule.classes)
    if temperature := getattr(rule.calibrator, "temperature", None):
        facts["Temperature"] = f"{significant(temperature, 3)}, which changes no predicted label"
    lines = [html.P([html.B(f"{name}: "), f"{text}."]) for name, text in facts.items()]
    as_json = html.Details([html.Summary("As JSON"), html.Pre(rule.to_json(), tabIndex=0)])
    words = html.Div([html.Div(lines, className="rule-facts"), *beside])
    return html.Div([words, html.Div([html.Pre(as_python(rule)), as_json])], className="rule")


def _sorted(table: pd.DataFrame, order: str) -> pd.DataFrame:
    if order[1:] not in table:
        return table
    column = table[order[1:]]
    numbers = pd.to_numeric(column, errors="coerce")
    keys = pd.DataFrame({"number": numbers, "text": column.dropna().astype(str).str.casefold()})
    keys = keys.loc[table.index].sort_values(["number", "text"], ascending=order[0] != "-")
    return table.loc[keys.index]


def _standing(row: pd.Series) -> str:
    return "selected" if row["picked"] else "tied" if row["tied"] else ""


def _status(row: pd.Series, result: SelectionResult) -> Component:
    if result.goal.bound and np.isnan(row["value"]):
        return html.Span("Not certified", className="dim nowrap")
    text = _standing(row).capitalize()
    return html.Span(text, className=f"standing {_standing(row)}")


def _interval(row: pd.Series, digits: int) -> str:
    low, high = (number(row[end], digits) for end in ("low", "high"))
    return "" if np.isnan(row["low"]) else f"{low} to {high}"


def _whisker(row: pd.Series, ends: list[float]) -> Component | None:
    if np.isnan(row["value"]):
        return None
    points = [
        row["value"] if np.isnan(row[each]) else row[each] for each in ("low", "value", "high")
    ]
    low, value, high = np.interp(points, ends, [0, 100])
    line = html.I(style={"left": f"{low:.1f}%", "width": f"{high - low:.1f}%"})
    dot = html.B(style={"left": f"{value:.1f}%"})
    hidden = attributes(aria_hidden="true")
    return html.Span([line, dot], className=f"whisker {_standing(row)}", **hidden)


def _setting(value: Any) -> Any:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e12 else f"{value:.4g}"
    return html.Span(str(value), className="setting", title=str(value))
