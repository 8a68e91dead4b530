"""The response models of the routes for problems and jobs."""

from typing import Literal

from metricspace.server.api.answers import Answer, Number
from metricspace.server.api.models import Model


class Split(Answer):
    rows: int
    """Rows of weight 0 are not counted."""
    positives: int | None
    """Null in a multiclass problem."""
    effective_rows: Number
    """The effective sample size, which is below `rows` if the rows are weighted."""


class Problem(Answer):
    id: str
    name: str
    models: int
    """The number of models, without a study's calibrated versions and ensembles."""
    origin: Literal["bundled", "study", "predictions", "table"]
    description: str
    positive: str
    """The positive class. Empty in a multiclass problem."""
    classes: list[str]
    """The classes of a multiclass problem. Empty in a binary one."""
    hierarchy: list[list[str]] | None
    """Each class's path, from the top down to the class."""
    threshold: Number
    """Null means 0.5, or 0 for margins."""
    top: float
    """The share of the rows that lift is measured on."""
    weight: str | None
    """The column of sample weights."""
    prevalence: Number
    """The share of positives in deployment, to which the rows are reweighted."""
    slices: list[str]
    """The columns kept to slice by."""
    splits: dict[str, Split]
    warnings: list[str]


class Job(Answer):
    id: str
    state: Literal["running", "done", "failed", "cancelled"]
    fraction: float
    """Its progress, from 0 to 1."""
    text: str
    """What it is doing."""
    problem: str | None
    """Once it is done, the id of the problem that it changed."""
    notices: list[str]
    error: str
    """Why it failed."""


class Added(Answer):
    problem: str
    """The problem's id."""
    models: list[Model]
    how_read: str
    """The label column, the positive class, the models, and how rows were matched."""
    notices: list[str]


class Imported(Answer):
    problems: list[str]
    """The problems' ids."""
    models: int
    how_read: str
    """How the table was read, in one line."""
    columns: dict[str, str]
    """How each column was understood."""
    notices: list[str]
