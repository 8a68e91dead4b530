"""The table of models. The browser asks the server for the rows in view, never for all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import dash_ag_grid as dag
import numpy as np
import pandas as pd
from dash import dcc
from dash.development.base_component import Component

from components.controls import Control
from components.widgets import address
from metricspace.analyses.model_table import Condition, Outline, narrowed
from metricspace.metrics.registry import Metric

ROWS_A_REQUEST = 50
MOST_CORNERS = 1000
TEXT_FILTER = {"filterOptions": ["contains"], "maxNumConditions": 1}
NUMBER_FILTER = {
    "filterOptions": ["greaterThanOrEqual", "lessThanOrEqual", "inRange"],
    "maxNumConditions": 1,
}


@dataclass(frozen=True)
class Lasso(Control):
    """The outline drawn on a figure. It is too long for the address."""

    label: str = ""
    prop: ClassVar[str] = "data"

    def read(self, value: Any) -> Outline:
        try:
            corners = np.array(value, dtype=np.float64).reshape(-1, 2)
        except (TypeError, ValueError):
            return ()
        return tuple(map(tuple, corners[:: 1 + len(corners) // MOST_CORNERS].tolist()))

    def field(self, query: Mapping[str, str]) -> Component:
        return dcc.Store(self.id)


def model_grid(grid_id: str) -> Component:
    return dag.AgGrid(
        id=grid_id,
        rowModelType="infinite",
        columnDefs=[],
        className="model-grid",
        style={"height": 470},
        dashGridOptions={
            "cacheBlockSize": ROWS_A_REQUEST,
            "maxBlocksInCache": 20,
            "maxConcurrentDatasourceRequests": 1,
            "rowHeight": 40,
            "headerHeight": 36,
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
    score = {
        "filter": "agNumberColumnFilter",
        "filterParams": NUMBER_FILTER,
        "cellRenderer": "Score",
    }

    name: dict[str, Any] = {"field": "name", "headerName": "Model", "cellRenderer": "ModelLink"}
    name |= {"width": 170 if narrow else 270, "pinned": None if narrow else "left"}
    return [
        text | name,
        *[text | {"field": "problem_name", "headerName": "Problem", "width": 110}]
        * several_problems,
        text | {"field": "learner", "headerName": "Learner", "width": 104},
        score
        | {
            "field": "mean",
            "headerName": "Mean",
            "headerTooltip": "Mean scaled score",
            "width": 86,
        },
        *(
            score
            | {"field": f"raw {metric.id}", "headerName": metric.id, "headerTooltip": metric.name}
            | {
                "width": 50 + 8 * len(metric.id),
                "cellRendererParams": {"scaled": f"scaled {metric.id}"},
            }
            for metric in metrics
        ),
    ]


def requested_rows(table: pd.DataFrame, request: Mapping[str, Any]) -> dict[str, Any]:
    """The answer to the grid's `getRowsRequest`."""
    filters, sorts = request.get("filterModel") or {}, request.get("sortModel") or []
    conditions = [_condition(column, given) for column, given in filters.items()]
    table = narrowed(table, conditions, [(each["colId"], each["sort"] == "asc") for each in sorts])
    first = max(int(request["startRow"]), 0)
    rows = table.iloc[first : first + ROWS_A_REQUEST]
    rows = rows.assign(href=[address(f"/model/{model}") for model in rows.index])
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
