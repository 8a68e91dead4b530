"""The table of models. The browser asks the server for the rows in view, never for all."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dash_ag_grid as dag
import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.controls import Control, read_texts
from components.widgets import address
from metricspace.analyses.model_table import Condition, Outline
from metricspace.metrics.registry import Metric

ROWS_PER_REQUEST = 50
MOST_CORNERS = 1000
MOST_LISTED = 200
TEXT_FILTER = {"filterOptions": ["contains"], "maxNumConditions": 1}
NUMBER_FILTER = {
    "filterOptions": ["greaterThanOrEqual", "lessThanOrEqual", "inRange"],
    "maxNumConditions": 1,
    "inRangeInclusive": True,
}


@dataclass(frozen=True)
class NotedText(Control):
    """A hidden control, kept in the URL as the text that assets/model_grid.js writes."""

    label: str = ""

    @property
    def id(self) -> dict[str, str]:
        return {"key": self.key, "prop": self.prop, "default": ""}

    def field(self, query: Mapping[str, str]) -> Component:
        text = query.get(self.key, "")
        return html.Data(id=self.id, value=text, className=self.key, hidden=True)


class Lasso(NotedText):
    """The outline drawn on a figure, as x,y,x,y and so on."""

    def read(self, value: Any) -> Outline:
        try:
            corners = np.array(str(value).split(","), dtype=np.float64).reshape(-1, 2)
        except ValueError:
            return ()
        is_outline = len(corners) > 2 and np.isfinite(corners).all()
        return tuple(map(tuple, corners[:MOST_CORNERS].tolist())) if is_outline else ()


class Listed(NotedText):
    def read(self, value: Any) -> tuple[str, ...]:
        return read_texts(value, MOST_LISTED)


@dataclass(frozen=True)
class Arrangement:
    """The table's filters, and the columns that it is sorted by, each with whether it ascends."""

    conditions: tuple[Condition, ...] = ()
    order: tuple[tuple[str, bool], ...] = ()

    @classmethod
    def of(cls, models: Any) -> "Arrangement":
        """Read the grid's `filterModel` and `sortModel`."""
        filters, sorts = models.get("filterModel") or {}, models.get("sortModel") or []
        return cls(
            tuple(_condition(column, given) for column, given in filters.items()),
            tuple((str(sort["colId"]), sort["sort"] == "asc") for sort in sorts),
        )


class Arranged(NotedText):
    """The grid's `filterModel` and `sortModel`, as JSON."""

    def read(self, value: Any) -> Arrangement:
        try:
            return Arrangement.of(json.loads(value))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return Arrangement()

    def grid_state(self, query: Mapping[str, str]) -> dict[str, Any]:
        given = json.loads(query[self.key]) if self.of(query) != Arrangement() else {}
        return {
            "filter": {"filterModel": given.get("filterModel") or {}},
            "sort": {"sortModel": given.get("sortModel") or []},
        }


def model_grid(grid_id: str, columns: list[dict[str, Any]], state: dict[str, Any]) -> Component:
    return dag.AgGrid(
        id=grid_id,
        rowModelType="infinite",
        columnDefs=columns,
        className="model-grid",
        style={"height": "auto"},
        dashGridOptions={
            "initialState": state | {"partialColumnState": True},
            "cacheBlockSize": ROWS_PER_REQUEST,
            "maxBlocksInCache": 20,
            "maxConcurrentDatasourceRequests": 1,
            "rowHeight": 40,
            "headerHeight": 48,
            "suppressFieldDotNotation": True,
            "suppressMovableColumns": True,
            "animateRows": False,
            "suppressContentVisibilityAuto": True,  # or it prints blank while out of view
        },
    )


def columns(
    metrics: Sequence[Metric], several_problems: bool, narrow: bool
) -> list[dict[str, Any]]:
    text = {"filter": "agTextColumnFilter", "filterParams": TEXT_FILTER}
    name: dict[str, Any] = {"field": "name", "headerName": "Model", "cellRenderer": "ModelLink"}
    name |= {"width": 220 if narrow else 290, "pinned": None if narrow else "left"}
    return [
        text | name,
        *[text | {"field": "problem_name", "headerName": "Problem", "width": 110}]
        * several_problems,
        text | {"field": "learner", "headerName": "Learner", "width": 104},
        _score_column("mean", "Mean", "Mean scaled score"),
        *(
            _score_column(f"raw {metric.id}", metric.name, metric.summary)
            | {"cellRendererParams": {"scaled": f"scaled {metric.id}"}}
            for metric in metrics
        ),
    ]


def _score_column(field: str, name: str, tooltip: str) -> dict[str, Any]:
    longest_word = max(map(len, name.split()))
    return {
        "field": field,
        "headerName": name,
        "headerTooltip": tooltip,
        "width": 50 + max(56, 7 * longest_word, 4 * len(name)),  # the header takes two lines
        "wrapHeaderText": True,
        "filter": "agNumberColumnFilter",
        "filterParams": NUMBER_FILTER,
        "cellRenderer": "Score",
    }


def requested_rows(table: pd.DataFrame, request: Mapping[str, Any]) -> dict[str, Any]:
    """Answer the grid's `getRowsRequest`, from a table that is arranged as it asks."""
    first = max(int(request["startRow"]), 0)
    rows = table.iloc[first : first + ROWS_PER_REQUEST]
    rows = rows.assign(id=rows.index, href=[address(f"/model/{model}") for model in rows.index])
    return {"rowData": rows.to_dict("records"), "rowCount": len(table)}


def _condition(column: str, given: Mapping[str, Any]) -> Condition:
    if given["filterType"] == "text":
        return Condition(column, text=str(given["filter"]))
    value = float(given["filter"])
    if given["type"] == "lessThanOrEqual":
        return Condition(column, high=value)
    return Condition(
        column, low=value, high=float(given["filterTo"]) if given["type"] == "inRange" else np.inf
    )
