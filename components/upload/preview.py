"""The first rows of a file, how each column was understood, and what stands in the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dash import html
from dash.development.base_component import Component

from components.panels import failure
from components.upload import choices, table_preview
from components.upload.draft import KINDS, NEW, Draft
from components.widgets import link, message, toolbar
from metricspace.errors import InputError, MetricSpaceError
from metricspace.inputs.hierarchy_file import load_hierarchy
from metricspace.inputs.predictions import load_with_labels
from metricspace.inputs.questions import OtherProblemError, Question, WhichModels
from metricspace.inputs.roles import corrections
from metricspace.inputs.score_tables import columns as score_columns
from metricspace.metrics.standard import STANDARD
from metricspace.problems.records import Problem
from metricspace.wording import Caution, counted, listed, listing, number, quoted, without_options
from metricspace.workspace.adding.imports import preview_import
from metricspace.workspace.adding.upload_preview import Preview, preview_predictions
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.validation import KnownModels, problems_with_models

FIT_ON_SCREEN = 6
MOST_COLUMNS = 40
LONGEST_CELL = 40

Columns = Sequence[corrections.ColumnRole] | Sequence[score_columns.Column]


@dataclass(frozen=True)
class PreviewView:
    children: list[Any]
    models: int = 0  # how many can be added as things stand
    scores: list[str] = field(default_factory=list)  # the columns that are read as scores
    verb: str = "Add"
    noun: str = "model"  # or "column", for a file that holds no model
    is_multiclass: bool = False


def show_preview(explorer: Explorer, draft: Draft, settings: Sequence[Any]) -> PreviewView:
    problems = {NEW: "A new problem"} | {each.id: each.name for each in draft.problems(explorer)}
    fields = [
        choices.select("The file holds", "kind", KINDS, draft.kind),
        choices.select("Add it to", "problem", problems, draft.problem),
    ]
    try:
        if draft.kind == "table":
            return _score_table(explorer, draft, fields)
        return _predictions(explorer, draft, fields, settings)
    except MetricSpaceError as refusal:
        if draft.classes:  # the list itself may be what is refused
            fields.append(choices.class_order(draft))
        way_back = _toolbar(draft, fields) if draft.is_corrected else None
        return PreviewView([way_back, _refusal(refusal)])


def _predictions(
    explorer: Explorer, draft: Draft, fields: list[Component], settings: Sequence[Any]
) -> PreviewView:
    files = draft.files(explorer)
    tree = files.pop("hierarchy_path", None), files.pop("hierarchy_filename", None)
    table, options = load_with_labels(options=draft.options(settings), **files)
    target = table.source if draft.problem in (NEW, "") else explorer.catalog.problem(draft.problem)
    hierarchy = load_hierarchy(*tree, files["limits"])
    preview = preview_predictions(explorer, table, target, options, files["limits"], hierarchy)
    fields += _class_fields(preview, draft, target)

    if not draft.problem:
        verdict = [_which_problem(explorer, draft)]
    elif preview.refusal:
        verdict = [_refusal(preview.refusal)]
    else:
        how_read = html.P(preview.how_read, className="how-read")
        verdict = [how_read, *_ready(_summary(preview), preview.notices)]
    verdict += _offer_validation(explorer, draft, preview, target)
    has_ticks = isinstance(preview.refusal, WhichModels) and len(preview.refusal.choices) > 1
    if not has_ticks and (isinstance(target, str) or not target.is_study):
        verdict += choices.tick_slices(preview.columns, draft)
    columns = _column_table(preview.columns, preview.head, corrections.ROLES)
    return PreviewView(
        [_toolbar(draft, fields), *verdict, columns],
        len(preview.scores or preview.only_columns) if draft.problem else 0,
        [column.name for column in preview.columns if column.role == "score"],
        noun="column" if preview.only_columns else "model",
        is_multiclass=bool(preview.multiclass),
    )


def _offer_validation(
    explorer: Explorer, draft: Draft, preview: Preview, target: Problem | str
) -> list[Component]:
    """Offer Validate, if the file holds new labelled rows for models that are known."""
    known = []
    if isinstance(target, str):
        known = problems_with_models(explorer, list(preview.scores))
    elif isinstance(preview.refusal, OtherProblemError) and preview.classes:
        known = [KnownModels(target, ())]
    if draft.labels:  # Validate takes one file
        return []
    offers = []
    for each in known:
        query = {"problem": each.problem.id, "rows": draft.file, "select-among": ",".join(each.ids)}
        offer = link("Validate the selected model on them", "/validate", **query)
        offers.append(
            message([f"New rows for the models of {quoted(each.problem.name)}? ", offer, "."])
        )
    return offers


def _class_fields(preview: Preview, draft: Draft, target: Problem | str) -> list[Component]:
    """Offer the positive class, or none; and the columns' order if it is in doubt."""
    fields = []
    if preview.classes and (isinstance(target, str) or not target.classes or draft.positive):
        is_many = len(preview.classes) > 2 or bool(draft.positive and not preview.positive)
        classes = {choices.EVERY_CLASS: "None (multiclass)"} if is_many else {}
        classes |= {name: name for name in preview.classes}
        chosen = choices.EVERY_CLASS if preview.multiclass else preview.positive
        fields.append(choices.select("Positive class", "positive", classes, chosen))
    is_asked = any("--classes" in str(each) for each in (preview.refusal, *preview.notices))
    if is_asked or draft.classes:
        fields.append(choices.class_order(draft))
    return fields


def _score_table(explorer: Explorer, draft: Draft, fields: list[Component]) -> PreviewView:
    files = draft.files(explorer)
    problem, sheet = "" if draft.problem == NEW else draft.problem, draft.sheet or None
    preview = preview_import(explorer, roles=draft.roles, problem=problem, sheet=sheet, **files)
    if question := table_preview.open_question(preview):
        verdict = [question]
    elif preview.refusal:
        verdict = [_refusal(InputError(preview.refusal))]
    else:
        verdict = [
            html.P(preview.how_read, className="how-read"),
            *_ready(table_preview.readiness(preview), preview.notices),
        ]
    roles = score_columns.ROLES | {metric.id: metric.name for metric in STANDARD.values()}
    return PreviewView(
        [_toolbar(draft, fields), *verdict, _column_table(preview.columns, preview.head, roles)],
        preview.models,
        verb="Describe" if preview.describes else "Add",
    )


def _toolbar(draft: Draft, fields: list[Component]) -> Component:
    undo = choices.button("Undo my corrections", "afresh", "true") if draft.is_corrected else None
    return toolbar(*fields, undo)


def _refusal(refusal: MetricSpaceError) -> Component:
    if isinstance(refusal, Question):
        return choices.question(refusal)
    if isinstance(refusal, InputError):
        return message(without_options(str(refusal)), "error")
    return failure(refusal)


def _which_problem(explorer: Explorer, draft: Draft) -> Component:
    likely = [each for each in draft.problems(explorer) if each.id in draft.candidates]
    buttons = [choices.button(each.name, "problem", each.id) for each in likely]
    if draft.has_labels:
        text = "The file's rows and labels fit several problems. Choose the one that it is for."
        return choices.ask(text, [*buttons, choices.button("A new problem", "problem", NEW)])
    text = (
        "The file has no labels, and as many rows as the problems below. Choose the one that it "
        "is for, or give its labels in a second file below."
        if likely
        else "The file has no labels. Choose the problem that it is for under “Add it to”, or "
        "give its labels in a second file below."
    )
    return choices.ask(text, buttons)


def _summary(preview: Preview) -> str:
    if preview.only_columns:
        return f"Ready to add {listed(preview.only_columns)} to the problem. The file has no model."
    rows = listing([counted(count, f"{split} row") for split, count in preview.rows.items()])
    scores, metric = preview.scores, STANDARD["ACC" if preview.multiclass else "AUC"].name
    best = max(scores, key=scores.__getitem__)
    whose = "" if len(scores) == 1 else f" for the best, {quoted(best)}"
    classes = f"Positives among the test rows: {preview.positives:,}"
    if preview.multiclass:
        tree = (
            f"a hierarchy of {counted(preview.levels, 'level')}"
            if preview.levels
            else "no hierarchy"
        )
        classes = f"There are {preview.multiclass:,} classes, with {tree}"
    return (
        f"Ready to add {counted(len(scores), 'model')} on {rows}. {classes}. "
        f"{metric}: {number(scores[best])}{whose}. {preview.weighting}"
    ).strip()


def _ready(summary: str, notices: Sequence[str]) -> list[Component]:
    """Show the warnings, the summary and the notices. The summary is green without warnings."""
    warnings = [notice for notice in notices if isinstance(notice, Caution)]
    notes = [notice for notice in notices if not isinstance(notice, Caution)]
    return [
        *(message(without_options(warning), "warning") for warning in warnings),
        message(summary) if warnings else message(summary, "success"),
        *([message(_bullets(notes))] if notes else []),
    ]


def _bullets(notes: Sequence[str]) -> Component:
    return html.Ul([html.Li(without_options(note)) for note in notes], className="notices")


def _column_table(columns: Columns, head: list[list[str]], roles: Mapping[str, str]) -> Component:
    """Show the columns with their roles. In a wide table, the important ones come first."""
    order = {"unknown": 1, "score": 2, "parameter": 3, "slice": 3, "ignore": 4}
    if len(columns) > MOST_COLUMNS:
        order["unknown"] = -1
    places = sorted(range(len(columns)), key=lambda place: order.get(columns[place].role, 0))
    shown = places[:MOST_COLUMNS] if len(columns) > FIT_ON_SCREEN else sorted(places)

    def heading(place: int) -> Component:
        column = columns[place]
        role = choices.select(f"Role of {column.name}", "role", roles, column.role, column.name)
        name = html.B(column.name, title=column.name)
        return html.Th([name, role, html.Span(column.meaning)], className=_tone(column.role))

    rows = [
        html.Tr([html.Td(row[p][:LONGEST_CELL], className=_tone(columns[p].role)) for p in shown])
        for row in head
    ]
    table = html.Table([html.Thead(html.Tr(list(map(heading, shown)))), html.Tbody(rows)])
    caption = f"The first {counted(len(head), 'row')}."
    if len(columns) > len(shown):
        caption += f" {len(shown)} of the {len(columns):,} columns are shown."
    frame = html.Div(table, className="text-table file-columns", tabIndex=0)
    return html.Div([frame, html.Div(caption, className="caption")])


def _tone(role: str) -> str:
    return {"unknown": "open", "ignore": "unused"}.get(role, "")
