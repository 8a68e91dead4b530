"""The routes of error analysis: slices, rows and the confusion matrix."""

import json
from typing import Annotated, Any

from flask import Blueprint, Response
from pydantic import BeforeValidator, Field

from metricspace.analyses import confusion
from metricspace.analyses.confusion import MOST_LISTED, ConfusionParams
from metricspace.analyses.rows import RowsParams, RowsResult
from metricspace.analyses.scope import Selection
from metricspace.analyses.select.params import narrowed
from metricspace.analyses.slices import SlicesParams
from metricspace.analyses.thresholds import JudgedAt, stated
from metricspace.errors import InputError
from metricspace.metrics.goals import Goal
from metricspace.server.api import analysis_answers as answers
from metricspace.server.api.answers import as_csv, as_json
from metricspace.server.api.describe import CSV, described
from metricspace.server.api.queries import Ids, Learners, Metrics, OneProblem, Query
from metricspace.server.context import current_explorer
from metricspace.workspace.error_analysis import run_rows, run_slices

routes = Blueprint("error_analysis", __name__)

MOST_IN_JSON = 10_000
MOST_ROWS = 10**9  # more than any problem has

Level = Annotated[int, Field(ge=1, le=1000)]


class SlicesQuery(SlicesParams, JudgedAt, Metrics, OneProblem):
    pass


@routes.get("/slices")
@described(answers.Slices)
def get_slices(query: SlicesQuery) -> Response:
    """Score models on slices of the rows, and find where one is significantly worse."""
    params = query.extract(SlicesParams)
    result = run_slices(current_explorer(), query.selection, params, stated(query.goal))
    tables = {"slices": result.details, "weakest": result.weakest, "errors": result.errors}
    answer = {name: table.to_dict("records") for name, table in tables.items()}
    return as_json(answer | {"summary": result.summary, "notices": result.notices})


def _parse_where(given: Any) -> Any:
    """Parse a JSON object, or a JSON list of pairs, into pairs of a column and a value."""
    try:
        pairs = json.loads(given[0] if isinstance(given, list) else given)
    except (ValueError, RecursionError):
        raise InputError('where must be JSON, such as {"site": "east"}.') from None
    return list(pairs.items()) if isinstance(pairs, dict) else pairs


class AllRowsQuery(RowsParams, JudgedAt, Learners, OneProblem):
    by: str | None = None
    """The metric to select by, as in /select."""
    candidates: Ids = ()
    """With a goal, the ids of the models to select among, separated by commas. Default: all."""
    prefer: str | None = None
    """The parameter that decides among tied models, as in /select."""
    top: Annotated[int, Field(ge=1, le=MOST_ROWS)] | None = None
    """How many rows to list. Default: all."""
    offset: int = Field(default=0, ge=0, le=MOST_ROWS)
    """How many rows to skip first."""
    level: Level | None = None
    """The level of the hierarchy whose classes `label` and `predicted` name."""
    where: Annotated[tuple[tuple[str, str], ...], BeforeValidator(_parse_where, str)] = ()
    """Only the rows of this slice, as JSON such as {"site": "east"}."""


class RowsQuery(AllRowsQuery):
    top: int = Field(default=100, ge=1, le=MOST_IN_JSON)
    """How many rows to list."""


@routes.get("/rows")
@described(answers.Rows)
def get_rows(query: RowsQuery) -> Response:
    """List a model's errors, the suspect labels, or the rows on which two models disagree."""
    return as_json(_rows(query).as_json())


@routes.get("/rows.csv")
@described(CSV)
def download_rows(query: AllRowsQuery) -> Response:
    """Download the list of /rows as CSV, without its limit on the length."""
    return as_csv(_rows(query).export, f"rows-{query.kind}")


def _rows(query: AllRowsQuery) -> RowsResult:
    params = query.extract(RowsParams)
    goal = stated(Goal.of(**query.goal.arguments, by=query.by))
    goal = goal and narrowed(goal, query.candidates, query.prefer)
    return run_rows(current_explorer(), query.selection, params, goal)


class ConfusionQuery(JudgedAt, Query):
    level: Level | None = None
    """Merge the classes to this level of their hierarchy, where 1 is the top."""


@routes.get("/models/<model>/confusion")
@described(answers.Confusion)
def get_confusion(model: str, query: ConfusionQuery) -> Response:
    """Get a model's confusion matrix on the test set, and each class's scores."""
    explorer = current_explorer()
    stored = explorer.catalog.model(model)
    params = ConfusionParams(model=stored.id, level=query.level)
    result = explorer.run(confusion.run, Selection(stored.problem), params, stated(query.goal))
    answer = {
        "classes": result.classes.reset_index().to_dict("records"),
        "matrix": result.table.to_numpy(),
        "worst": result.worst.head(MOST_LISTED).to_dict("records"),
        "threshold": result.threshold,
    }
    return as_json(answer | {"summary": result.summary, "notices": result.notices})
