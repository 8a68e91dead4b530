"""What the preview of a score table says: its one question, or what confirming it would do."""

from dash.development.base_component import Component

from components.upload import choices
from metricspace.inputs.score_tables.columns import THE_REST
from metricspace.inputs.score_tables.reading import question_about
from metricspace.wording import counted
from metricspace.workspace.adding.imports import TablePreview


def open_question(preview: TablePreview) -> Component | None:
    unknown = [column for column in preview.columns if column.role == "unknown"]
    if not unknown:
        return None
    buttons = []
    # Leaving them out helps only if some scores remain.
    if any(column.metric for column in preview.columns):
        them = "it" if len(unknown) == 1 else "them"
        buttons.append(choices.button(f"Leave {them} out", "role", "ignore", THE_REST))
    return choices.ask(f"{question_about(unknown)} Choose in the marked heading below.", buttons)


def readiness(preview: TablePreview) -> str:
    models = counted(preview.models, "model")
    if preview.describes:
        return f"Ready to give the table's learners and parameters to {models}."
    where = f" on {len(preview.problems)} problems" if len(preview.problems) > 1 else ""
    return f"Ready to add the scores of {models}{where}."
