"""The card in which a file is checked, corrected and confirmed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import dash_mantine_components as dmc
from dash import (
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    dcc,
    html,
    no_update,
    set_props,
)
from dash.development.base_component import Component

from components.controls import Control, Given
from components.jobs import JobButton
from components.upload import choices
from components.upload.draft import NEW, Draft
from components.upload.picker import file_picker
from components.upload.preview import show_preview
from components.widgets import address, message, toolbar
from metricspace.errors import ForbiddenError, NotFoundError
from metricspace.server.context import current_explorer
from metricspace.wording import counted
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.adding.staging import discard, staged
from metricspace.workspace.adding.uploads import add_predictions, file_stem, find_problem
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Job, Report, start_job
from metricspace.workspace.storage.catalog import ProblemExistsError

REVIEW = "upload-review"
KEPT = "upload-kept"  # the draft, in the browser tab's own storage


@dataclass(frozen=True)
class Entry(Control):
    """A field of this form, which has no place in the address."""

    @property
    def id(self) -> dict[str, str]:
        return {"upload": self.key}

    def read(self, value: Any) -> str:
        return "" if value is None else str(value).strip()

    def field(self, query: Mapping[str, str], placeholder: str = "", kind: str = "") -> Component:
        given: dict[str, Any] = {"label": self.label, "placeholder": placeholder, "size": "xs"}
        value = query.get(self.key, "")
        return dmc.TextInput(id=self.id, value=value, className=f"field {kind}", **given)


class StoredDraft(Given):
    def read(self, value: Any) -> Any:
        return Draft.read(value)


DRAFT = StoredDraft("draft")
PROBLEM_NAME = Entry("problem", "Name of the new problem")
THRESHOLD = Entry("threshold", "Threshold")
TOP = Entry("top", "Top fraction, for lift")
PREVALENCE = Entry("prevalence", "Prevalence in deployment")
SETTINGS = (THRESHOLD, TOP, PREVALENCE)
NAME = Entry("name", "Model name")
LEARNER = Entry("learner", "Learner")
NOTE = Entry("note", "Note")
ADDING = JobButton("adding")


def review_card(explorer: Explorer, draft: Draft) -> Component:
    filename = staged(explorer, draft.file).name
    rules = [
        THRESHOLD.field({}, "0.5", "narrow of-two-classes"),
        TOP.field({}, "0.25", "narrow"),
        PREVALENCE.field({}, "Such as 2%", "narrow of-two-classes"),
    ]
    new_problem = toolbar(
        PROBLEM_NAME.field({"problem": _free_name(explorer, file_stem(filename))}, kind="long"),
        html.Div(rules, className="toolbar of-predictions"),
    )
    description = toolbar(
        NAME.field({}, "Default: the column or file name", "long"),
        LEARNER.field({}, "Such as XGBoost"),
        NOTE.field({}, "Optional", "growing"),
    )
    labels = file_picker("upload-labels", html.Span("The labels are in a second file…"))
    hierarchy = file_picker("upload-hierarchy", html.Span("Add a hierarchy of the classes…"))
    files = [
        html.Div(labels, className="of-predictions of-unready"),
        html.Div(hierarchy, className="of-many-classes"),
    ]
    confirm = html.Fieldset(ADDING.button("Add"), id="upload-confirm", disabled=True)
    give_up = dmc.Button("Discard", id="upload-discard", size="xs", variant="default")
    return html.Section(
        [
            html.H2(f"Check {filename}"),
            html.Div(id="upload-preview"),
            html.Div(new_problem, className="of-new-problem"),
            html.Div(description, className="of-predictions of-ready"),
            toolbar(confirm, give_up, *files),
            ADDING.progress({}),
            dcc.Store(DRAFT.id, data=vars(draft)),
            dcc.Store("upload-scores"),
            dcc.Store("upload-landing"),
        ],
        id="upload-card",
        className="card",
    )


def review_place() -> list[Component]:
    """Make the place where a file under review is shown, also after a reload."""
    return [
        html.Div(id=REVIEW),
        dcc.Store(KEPT, storage_type="session"),
        dcc.Store("upload-restore"),
    ]


@callback(
    Output(REVIEW, "children", allow_duplicate=True),
    Input("upload-restore", "data"),
    prevent_initial_call=True,
)
def restore(stored: Any) -> Any:
    draft = Draft.read(stored)
    try:
        return html.Div(review_card(current_explorer(), draft), key=draft.file)
    except (NotFoundError, ForbiddenError):  # it has been added or discarded since
        return no_update


def _free_name(explorer: Explorer, wanted: str) -> str:
    name, number = wanted, 1
    while find_problem(explorer, name):
        number += 1
        name = f"{wanted} {number}"
    return name


@callback(
    Output("upload-preview", "children"),
    Output("upload-scores", "data"),
    Output("upload-confirm", "disabled"),
    Output("upload-card", "className"),
    DRAFT.input,
    *(Input(entry.id, "n_blur") for entry in SETTINGS),
    *(entry.state for entry in SETTINGS),
)
def draw(stored: Any, *values: Any) -> tuple[Any, ...]:
    draft, typed = Draft.read(stored), values[len(SETTINGS) :]
    shown = show_preview(current_explorer(), draft, typed)
    label = f"{shown.verb} {counted(shown.models, shown.noun)}" if shown.models else "Add"
    set_props(f"{ADDING.key}-start", {"children": label})
    set_props(KEPT, {"data": vars(draft)})
    # assets/upload.css shows the fields that apply.
    states = {
        "predictions": draft.kind == "predictions" and shown.noun == "model",
        "new-problem": draft.problem == NEW and bool(shown.models or any(typed)),
        "ready": shown.models > 0,
        "many-classes": shown.is_multiclass and draft.problem == NEW,
        # A typed value stays visible, since it is refused until it is cleared.
        "two-classes": not shown.is_multiclass or bool(typed[0] or typed[2]),
    }
    classes = " ".join(["card", *(f"is-{state}" for state in states if states[state])])
    return shown.children, shown.scores, not shown.models, classes


@callback(
    *choices.INPUTS,
    DRAFT.state,
    State("upload-scores", "data"),
    choices.TICKS,
    prevent_initial_call=True,
)
def correct(_: Any, __: Any, stored: Any, scores: Any, ticks: Any) -> None:
    draft = Draft.read(stored)
    ticked = [str(column) for group in ticks for column in group or ()]
    changed = choices.answered(current_explorer(), draft, scores or [], ticked)
    if changed != draft:
        set_props(DRAFT.id, {"data": vars(changed)})


@callback(Input("upload-labels", "data"), DRAFT.state, prevent_initial_call=True)
def take_labels(key: Any, stored: Any) -> None:
    if key:
        draft = Draft.read(stored)
        draft = replace(draft, labels=str(key), problem=draft.problem or NEW, roles={})
        set_props(DRAFT.id, {"data": vars(draft)})


@callback(Input("upload-hierarchy", "data"), DRAFT.state, prevent_initial_call=True)
def take_hierarchy(key: Any, stored: Any) -> None:
    if key:
        set_props(DRAFT.id, {"data": vars(replace(Draft.read(stored), hierarchy=str(key)))})


@callback(
    Output(REVIEW, "children", allow_duplicate=True),
    Input("upload-discard", "n_clicks"),
    DRAFT.state,
    prevent_initial_call=True,
)
def give_up(clicks: int | None, stored: Any) -> Any:
    if not clicks:
        return no_update
    draft = Draft.read(stored)
    discard(current_explorer(), *draft.staged_keys)
    return None


def _start_adding(
    explorer: Explorer,
    draft: Draft,
    new_name: str,
    threshold: str,
    top: str,
    prevalence: str,
    name: str,
    learner: str,
    note: str,
) -> str:
    if draft.problem == NEW and (existing := explorer.catalog.problem_named(new_name)):
        raise ProblemExistsError(existing)
    arguments = draft.files(explorer)
    arguments["problem"] = new_name if draft.problem == NEW else draft.problem
    arguments["create"] = draft.problem == NEW
    options = draft.options([threshold, top, prevalence])

    def work(report: Report) -> dict[str, Any]:
        if draft.kind == "table":
            imported = import_scores(
                explorer, roles=draft.roles, sheet=options.sheet, report=report, **arguments
            )
            problem, models = imported.problems[0], imported.models
        else:
            added = add_predictions(
                explorer,
                options=options,
                report=report,
                name=name,
                learner=learner,
                note=note,
                **arguments,
            )
            problem, models = added.problem, added.models
        discard(explorer, *draft.staged_keys)
        page = "/select" if explorer.catalog.problem(problem).has_rows else "/models"
        if len(models) < 2:
            page = f"/model/{models[0]}" if models else "/errors"
        return {"problem": problem, "count": len(models), "page": page}

    return start_job(explorer, "upload", work)


def _land(job: Job) -> Component:
    count, path = job.result["count"], job.result["page"]
    set_props("upload-landing", {"data": address(path, problem=job.result["problem"])})
    return message(f"Added {counted(count, 'model') if count else 'the columns'}.", "success")


ADDING.wire(_start_adding, DRAFT, PROBLEM_NAME, *SETTINGS, NAME, LEARNER, NOTE, outcome=_land)
clientside_callback(
    "(href) => { if (href) dash_clientside.address.go(href); }", Input("upload-landing", "data")
)
clientside_callback(
    "(card) => { if (card) window.scrollTo(0, 0); }",
    Input(REVIEW, "children"),
    prevent_initial_call=True,
)
clientside_callback(
    """(_, draft) =>
        draft && !document.getElementById("upload-card") ? draft : dash_clientside.no_update""",
    Output("upload-restore", "data"),
    Input(KEPT, "modified_timestamp"),
    State(KEPT, "data"),
)
