"""A problem's settings, and the columns that can be added to it, in a dialog."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, callback, ctx, dcc, html, set_props
from dash.development.base_component import Component

from components.controls import Given
from components.jobs import JobButton
from components.upload.draft import upload_limits
from components.upload.editing import announce_change
from components.upload.picker import file_picker
from components.upload.review import Entry
from components.widgets import attributes, message
from metricspace.errors import InputError
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.hierarchy_file import load_hierarchy
from metricspace.inputs.options import ReadingOptions
from metricspace.metrics.multiclass.hierarchy import count_levels
from metricspace.problems.records import Problem
from metricspace.server.context import current_explorer
from metricspace.wording import counted, listed, quoted, without_options
from metricspace.workspace.adding.columns import read_columns
from metricspace.workspace.adding.staging import discard, staged
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Job
from metricspace.workspace.problem_settings import (
    NO_COLUMNS,
    checked_settings,
    start_change,
    weight_choices,
    why_fixed,
)

# The first letter gives the kind of choice, since a column may have any name.
NONE, STORED, IN_FILE = "-", "s", "f"


class Several(Entry):
    def read(self, value: Any) -> Any:
        return [str(each) for each in value] if isinstance(value, list) else []


PROBLEM, FILE = Given("settings-problem"), Given("settings-file")
THRESHOLD = Entry("settings-threshold", "Threshold")
TOP = Entry("settings-top", "Top fraction, for lift")
PREVALENCE = Entry("settings-prevalence", "Prevalence in deployment")
WEIGHT = Entry("settings-weight", "Weights")
SLICES = Several("settings-slices", "Columns to keep for error analysis")
HIERARCHY = Entry("settings-hierarchy", "Hierarchy")
SAVING = JobButton("saving-settings")


def settings_button(problem: Problem) -> Component:
    label = attributes(aria_label=f"Settings of the problem {problem.name}")
    return html.Button("Settings", id={"settings-of": problem.id}, className="quiet", **label)


def settings_dialog() -> Component:
    numbers = [
        THRESHOLD.field({}, "0.5"),
        TOP.field({}, "0.25"),
        PREVALENCE.field({}, "Such as 2%"),
    ]
    weight = dmc.Select(
        id=WEIGHT.id, label=WEIGHT.label, size="xs", allowDeselect=False, placeholder="Choose"
    )
    slices = dmc.MultiSelect(id=SLICES.id, label=SLICES.label, size="xs", searchable=True)
    tree = [
        dmc.Select(id=HIERARCHY.id, label=HIERARCHY.label, size="xs", allowDeselect=False),
        file_picker("settings-tree", html.Span("Take a hierarchy from a file…")),
    ]
    choose = html.Span("Take weights or slices from a file, by id…")
    form = [
        html.Div(id="settings-about", className="stack"),
        html.Div(html.Div(numbers, className="toolbar"), id="settings-numbers"),
        html.Div(tree, id="settings-grouping", hidden=True),
        html.Div(weight, id="settings-weighting"),
        html.Div(slices, id="settings-slicing", hidden=True),
        html.Div(file_picker("settings-columns", choose), id="settings-adding"),
        html.Div(SAVING.button("Save and score again"), id="settings-saving"),
        SAVING.progress({}),
    ]
    dialog = dmc.Modal(
        html.Div(form, className="stack"),
        id="settings",
        size="lg",
        keepMounted=True,  # a job is followed to its end, even if the dialog is closed
        closeButtonProps={"aria-label": "Close"},
    )
    return html.Div([dialog, dcc.Store(PROBLEM.id), dcc.Store(FILE.id)])


@callback(Input({"settings-of": ALL}, "n_clicks"), prevent_initial_call=True)
def open_settings(_: Any) -> None:
    if ctx.triggered[0]["value"]:
        _show(current_explorer().catalog.problem(ctx.triggered_id["settings-of"]))
        set_props(SAVING.job.id, {"value": ""})
        set_props("settings", {"opened": True})


def _show(problem: Problem) -> None:
    fixed, prevalence = why_fixed(problem), problem.prevalence
    values = {
        THRESHOLD: "" if problem.rules.threshold is None else repr(problem.rules.threshold),
        TOP: repr(problem.rules.top),
        PREVALENCE: "" if prevalence is None else f"{100 * prevalence:.12g}%",
    }
    for entry, value in values.items():
        is_moot = not problem.task.has_threshold and entry is not TOP
        set_props(entry.id, {"value": value, "display": "none" if is_moot else "block"})
    _offer_hierarchies(problem)
    weight = STORED + problem.weight if problem.weight else NONE
    set_props(WEIGHT.id, {"data": _weights(problem, []), "value": weight})
    set_props(SLICES.id, {"data": [], "value": []})
    shown = {"numbers": not fixed, "adding": not fixed, "slicing": False}
    shown["grouping"] = bool(problem.classes) and not fixed
    for part, is_shown in (shown | {"weighting": not fixed, "saving": not fixed}).items():
        set_props(f"settings-{part}", {"hidden": not is_shown})
    set_props("settings-about", {"children": _about(problem)})
    set_props("settings", {"title": f"Settings of {problem.name}"})
    set_props(PROBLEM.id, {"data": problem.id})
    set_props(FILE.id, {"data": ""})


def _offer_hierarchies(problem: Problem, key: str = "", filename: str = "") -> None:
    """Offer none, the stored one and any staged file's, and choose the last of these."""
    options = {NONE: "None"}
    if levels := count_levels(problem.rules.hierarchy):
        options[STORED] = f"The stored one, of {counted(levels, 'level')}"
    if key:
        options[IN_FILE + key] = f"The one in {filename}"
    data = [{"value": value, "label": label} for value, label in options.items()]
    set_props(HIERARCHY.id, {"data": data, "value": data[-1]["value"]})


def _about(problem: Problem) -> list[Component]:
    slices = f"It can be sliced by {listed(problem.slices)}." if problem.slices else ""
    about = why_fixed(problem) or f"{problem.weighting} {slices}".strip()
    return [message(about)] if about else []


def _weights(problem: Problem, in_file: list[str]) -> list[dict[str, str]]:
    options = {NONE: "None: the rows count equally"}
    options |= {STORED + name: name for name in weight_choices(current_explorer(), problem)}
    options |= {IN_FILE + name: f"{name}, from the file" for name in in_file}
    return [{"value": value, "label": label} for value, label in options.items()]


@callback(Input("settings-columns", "data"), State(PROBLEM.id, "data"), prevent_initial_call=True)
def take_file(key: Any, problem_id: Any) -> None:
    if not key:
        return
    explorer = current_explorer()
    problem, file = explorer.catalog.problem(PROBLEM.read(problem_id)), staged(explorer, str(key))
    table = load_table(file.path, name=file.name, limits=upload_limits())
    numeric = [name for name in table.names if table.is_numeric(name)]
    set_props(WEIGHT.id, {"data": _weights(problem, numeric)})
    label = f"{SLICES.label}, from {quoted(file.name)}"
    set_props(SLICES.id, {"data": table.names, "value": [], "label": label})
    set_props("settings-slicing", {"hidden": False})
    set_props(FILE.id, {"data": str(key)})


@callback(Input("settings-tree", "data"), State(PROBLEM.id, "data"), prevent_initial_call=True)
def take_hierarchy(key: Any, problem_id: Any) -> None:
    if key:
        explorer = current_explorer()
        problem = explorer.catalog.problem(PROBLEM.read(problem_id))
        _offer_hierarchies(problem, str(key), staged(explorer, str(key)).name)


def _start_saving(
    explorer: Explorer,
    problem_id: str,
    key: str,
    threshold: str,
    top: str,
    prevalence: str,
    weight: str,
    slices: list[str],
    hierarchy: str,
) -> str:
    problem, columns = explorer.catalog.problem(problem_id), NO_COLUMNS
    given = {"weight": weight[1:]} if weight else {}
    if not why_fixed(problem):
        given |= {"threshold": threshold, "top": top, "prevalence": prevalence}
    sent = weight[1:] if weight.startswith(IN_FILE) else None
    if sent or slices:
        file, options = staged(explorer, key), ReadingOptions(weight=sent, slice=slices)
        try:
            columns = read_columns(
                explorer, file.path, problem, options, file.name, upload_limits()
            )
        except InputError as error:
            raise InputError(without_options(str(error))) from None
    settings = checked_settings(given)
    if hierarchy == NONE and problem.rules.hierarchy and not why_fixed(problem):
        settings["hierarchy"] = None
    elif hierarchy.startswith(IN_FILE):
        tree = staged(explorer, hierarchy[1:])
        settings["hierarchy"] = load_hierarchy(tree.path, tree.name, upload_limits())
    job_id = start_change(explorer, problem, settings, columns)
    discard(explorer, key, hierarchy[1:])  # a file may hold columns that were not asked for
    return job_id


def _saved(job: Job) -> Component:
    catalog = current_explorer().catalog
    _show(catalog.problem(job.result["problem"]))
    announce_change(catalog)
    return message(" ".join(["Saved.", *job.result["notices"]]), "success")


SAVING.wire(
    _start_saving,
    PROBLEM,
    FILE,
    THRESHOLD,
    TOP,
    PREVALENCE,
    WEIGHT,
    SLICES,
    HIERARCHY,
    outcome=_saved,
)
