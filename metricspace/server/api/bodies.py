"""The bodies of the requests that add or change something."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, create_model

from metricspace.analyses.parameters import Parameters
from metricspace.analyses.validation.analysis import ValidateParams
from metricspace.inputs.options import OPTIONS
from metricspace.workspace.problem_settings import SETTINGS

File = Annotated[str, Field(json_schema_extra={"format": "binary"})]


def _reading_options(*names: str) -> Any:
    """Make a base class whose fields are these reading options."""
    fields: dict[str, Any] = {
        name: (
            OPTIONS[name].type,
            Field(OPTIONS[name].default, description=OPTIONS[name].metadata["help"]),
        )
        for name in names
    }
    return create_model("Options", __config__={"use_attribute_docstrings": True}, **fields)


class ModelChanges(Parameters):
    model_config = ConfigDict(coerce_numbers_to_str=False)

    name: str = ""
    """The model's name."""
    learner: str = ""
    """The learning algorithm, by which models are grouped."""
    note: str = ""
    """Any text to keep with the model."""


class PredictionsForm(_reading_options(*OPTIONS)):  # type: ignore[misc]
    file: File
    """The predictions, and usually the labels."""
    labels: File | None = None
    """A second file that holds the labels."""
    hierarchy: File | None = None
    """A file that groups a new problem's classes."""
    name: str | None = None
    """The model's name. Default: the name of its column or of the file."""
    learner: str | None = None
    """The learning algorithm, by which models are grouped."""
    note: str = ""
    """Any text to keep with the models."""


_OF_NEW_ROWS = (name for name in OPTIONS if name not in (*SETTINGS, "same_rows"))


class ValidationForm(_reading_options(*_OF_NEW_ROWS), ValidateParams):  # type: ignore[misc]
    rule: File
    """The JSON file of the rule that /select gave."""
    file: File | None = None
    """The new rows' labels and predictions."""
    labels: File | None = None
    """A second file that holds the labels."""
    problem: tuple[str, ...] = ()
    """Instead of a file, the problems whose test rows are the new rows."""
    period: str = ""
    """The column of dates or periods. Without it, each of several problems is a period."""


class ScoreTableForm(_reading_options("sheet")):  # type: ignore[misc]
    file: File
    """A table with one row per model, and one column per metric or parameter."""
    column: tuple[str, ...] = ()
    """The meaning of a column whose name is not recognized, as in mean_test_score=roc_auc."""


class ColumnsForm(_reading_options("slice", "weight", "id", "sheet")):  # type: ignore[misc]
    file: File
    """A table with the rows' ids and the columns to add."""


class SettingsChanges(_reading_options(*SETTINGS)):  # type: ignore[misc]
    """The settings to change, at least one. Null restores a default."""

    hierarchy: dict[str, Any] | list[Any] | None = None
    """Each class's parent, or its path."""
