"""Does a frozen rule still hold on new data?"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, callback, ctx, html, set_props
from dash.development.base_component import Component

from components.controls import Choice, Control, Noted, read_text
from components.goal import goal_fields
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, Dropdown
from components.selector_bar import PROBLEM
from components.upload.draft import upload_limits
from components.upload.picker import file_picker
from components.widgets import card, text_table, toolbar
from metricspace.analyses.rules import Rule
from metricspace.analyses.scope import Selection
from metricspace.analyses.slices import slice_columns
from metricspace.analyses.validation.analysis import METHOD, ValidateParams, ValidationResult
from metricspace.errors import InputError, MetricSpaceError, UnavailableError
from metricspace.inputs.options import ReadingOptions
from metricspace.server.context import current_explorer
from metricspace.wording import without_options
from metricspace.workspace.adding.staging import staged
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.validation import staged_table, validate_problems, validate_staged
from pages.select import ASKED, CANDIDATES, PREFER, selected

page = Page("/validate", "Validate", "Does it still hold?", (PROBLEM, LEARNERS), one_problem=True)

_TONES = {"worse": "verdict fails", "better": "verdict holds"}
_PERIOD_NAME = re.compile(r"(?<![a-z])(date|month|week|day|period|quarter|timestamp)(?![a-z])")


@dataclass(frozen=True)
class Column(Control):
    """A dropdown of the new rows' columns."""

    placeholder: str = ""

    def read(self, value: Any) -> str:
        return read_text(value)

    def field(self, query: Any, columns: tuple[str, ...] = ()) -> Component:
        given: dict[str, Any] = {"id": self.id, "label": self.label, "size": "xs"}
        given |= {"data": list(columns), "value": self.of(query) or None, "clearable": True}
        given |= {"clearButtonProps": {"aria-label": f"Clear {self.label}"}}
        return dmc.Select(placeholder=self.placeholder, searchable=True, className="field", **given)


def _problems(explorer: Explorer, problem: str) -> dict[str, str]:
    own = (each for each in explorer.catalog.problems() if each.origin == "predictions")
    return {each.id: each.name for each in own}


RULE_FILE, ROWS_FILE = Noted("rule"), Noted("rows")  # the keys of staged files
PROBLEMS = Dropdown("new", "Problems", _problems, most=120, placeholder="One or more")
PROBLEMS.follow_problem()
PERIOD = Column("period", "Date or period column", "None")
LABEL, SCORE = (
    Column("label", "Label column", "Automatic"),
    Column("score", "Score column", "Automatic"),
)
EVERY = Choice(
    "every", "Group dates by", {"auto": "Auto", "day": "Day", "week": "Week", "month": "Month"}
)
CHOICES = (RULE_FILE, ROWS_FILE, PROBLEMS, PERIOD, EVERY, LABEL, SCORE, *ASKED)


def _validated(
    explorer: Explorer,
    selection: Selection,
    rule_file: str,
    rows_file: str,
    problems: tuple[str, ...],
    period: str,
    every: str,
    label: str,
    score: str,
    *asked: Any,
) -> ValidationResult:
    if not (rows_file or problems):
        raise UnavailableError("Choose the new rows above: labelled predictions of the same model.")
    if rule_file:
        rule = Rule.from_json(staged(explorer, rule_file).path.read_bytes())
    elif selection.problem in problems and not rows_file:
        raise InputError("The rule was selected on this problem, so its rows are not new.")
    else:
        rule = selected(explorer, selection, *asked).require_rule()
    params = ValidateParams(every=every if period else "auto")
    if not rows_file:
        return validate_problems(explorer, rule, problems, period, params)
    options = ReadingOptions(label=label or None, score=score or None)
    try:
        return validate_staged(explorer, rule, rows_file, options, period, params, upload_limits())
    except InputError as error:
        raise InputError(without_options(str(error))) from None


@page.answer(*CHOICES)
def answer(explorer: Explorer, selection: Selection, *chosen: Any) -> str:
    if not any(chosen[1:3]):
        return "Check a rule on new labelled rows, such as another site's or last month's."
    return _validated(explorer, selection, *chosen).summary


@page.panel("On all the new rows", *CHOICES, graph=False, leads=True, downloads=("csv", "latex"))
def overview(*chosen: Any) -> View:
    result = _validated(*chosen)
    table = result.overview
    rows = [
        [html.Span(cell, className=_TONES.get(cell, "nowrap")) for cell in row]
        for row in table.to_numpy()
    ]
    caption = without_options(f"{result.title}. {result.full_caption}")
    method = f"{METHOD} {without_options(result.how_read)}"
    return View(text_table(list(table), rows), result.table, caption, result=result, method=method)


@page.panel("Against the expected range", *CHOICES, sized=True)
def over_time(*chosen: Any, width: int) -> View:
    result = _validated(*chosen)
    caption = "The grey band is the 95% interval that was expected when the rule was made."
    return View(result.figure(width), result.table, caption, result=result)


def _file_slot(control: Noted, query: Query, invitation: str, *otherwise: Any) -> list[Any]:
    """Lay out a file's name, or without a file the other controls and a place to drop one."""
    name, key = _file_name(control.of(query)), control.key
    remove = html.Button("Remove", id=f"validate-{key}-remove", className="quiet")
    chosen = html.Div([html.B(name, id=f"validate-{key}-name"), remove], className="toolbar")
    picker = file_picker(f"validate-{key}-file", html.Span(invitation))
    catalog = current_explorer().catalog
    offer = html.Div(picker, hidden=catalog.user.view_only or not catalog.writable)
    return [
        control.field(query),
        html.Div(chosen, id=f"validate-{key}-chosen", hidden=not name),
        html.Div([*otherwise, offer], id=f"validate-{key}-otherwise", hidden=bool(name)),
    ]


def _file_name(key: str) -> str:
    try:
        return key and staged(current_explorer(), key).name
    except MetricSpaceError:  # the panel says why
        return "The file is gone."


def _wire_file(control: Noted) -> None:
    prefix = f"validate-{control.key}"

    @callback(
        Output(control.id, "value"),
        Output(f"{prefix}-name", "children"),
        Output(f"{prefix}-chosen", "hidden"),
        Output(f"{prefix}-otherwise", "hidden"),
        Input(f"{prefix}-file", "data"),
        Input(f"{prefix}-remove", "n_clicks"),
        prevent_initial_call=True,
    )
    def take_file(key: Any, _: Any) -> tuple[str, str, bool, bool]:
        key = read_text(key) if ctx.triggered_id == f"{prefix}-file" else ""
        return key, _file_name(key), not key, bool(key)


_wire_file(RULE_FILE)
_wire_file(ROWS_FILE)


def _columns(rows_file: str, problems: tuple[str, ...]) -> tuple[str, ...]:
    """List the file's columns, or those that all the problems keep."""
    explorer = current_explorer()
    with suppress(MetricSpaceError):  # the panel says what is wrong
        if rows_file:
            return tuple(staged_table(explorer, rows_file, upload_limits()).names)
        kept = [slice_columns(explorer.load(each)) for each in problems]
        return tuple(x for x in (kept[0] if kept else ()) if all(x in own for own in kept))
    return ()


def _likely_period(columns: tuple[str, ...]) -> str:
    return next((each for each in columns if _PERIOD_NAME.search(each.casefold())), "")


@callback(
    ROWS_FILE.input,
    PROBLEMS.input,
    PERIOD.state,
    LABEL.state,
    SCORE.state,
    prevent_initial_call=True,
)
def follow_rows(rows_file: Any, problems: Any, *values: Any) -> None:
    columns = _columns(ROWS_FILE.read(rows_file), PROBLEMS.read(problems))
    for control, value in zip((PERIOD, LABEL, SCORE), values, strict=True):
        default = _likely_period(columns) if control is PERIOD else ""
        kept = value if value in columns else default or None
        set_props(control.id, {"data": list(columns)} | ({} if kept == value else {"value": kept}))
    set_props("validate-reading", {"hidden": not rows_file})


@page.layout
def layout(query: Query) -> list[Any]:
    columns = _columns(ROWS_FILE.of(query), PROBLEMS.of(query))
    fields = [*goal_fields(query), CANDIDATES.field(query), PREFER.field(query)]
    rule = _file_slot(
        RULE_FILE,
        query,
        "Or use a rule's JSON file…",
        html.P("The rule that Select gives for this problem and goal.", className="dim"),
        html.Div(fields, className="toolbar goal"),
    )
    problems = toolbar(PROBLEMS.field(query))
    rows = _file_slot(ROWS_FILE, query, "Or use a file of labels and predictions…", problems)
    period = PERIOD.field({"period": _likely_period(columns), **query}, columns)
    reading = toolbar(LABEL.field(query, columns), SCORE.field(query, columns))
    rows += [
        toolbar(period, EVERY.field(query)),
        html.Div(reading, id="validate-reading", hidden=not ROWS_FILE.of(query)),
    ]
    inputs = card("The rule", *rule, span=6), card("The new rows", *rows, span=6)
    return [*inputs, overview.card(), over_time.card()]
