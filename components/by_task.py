"""Parts of a page that are shown only for binary problems, or only for multiclass ones."""

from collections.abc import Mapping
from typing import Any

from dash import ALL, Output, callback, ctx, html
from dash.development.base_component import Component

from components.selector_bar import PROBLEM, task_covered
from metricspace.tasks.task import MULTICLASS_TASK


def for_binary(name: str, query: Mapping[str, str], *children: Any) -> Component:
    """Show the children only for a binary problem.

    `name` must be unique on the page. Cards need a `div.cards` of their own inside.
    """
    return _part(name, query, children, many=False)


def for_multiclass(name: str, query: Mapping[str, str], *children: Any) -> Component:
    return _part(name, query, children, many=True)


def is_multiclass(problem: Any) -> bool:
    """Tell whether this value of the problem selector is multiclass."""
    return task_covered(PROBLEM.read(problem)) is MULTICLASS_TASK


def _part(name: str, query: Mapping[str, str], children: tuple[Any, ...], many: bool) -> Component:
    hidden = many != is_multiclass(query.get(PROBLEM.key))
    return html.Div(
        list(children), id={"part": name, "many": many}, className="part", hidden=hidden
    )


@callback(Output({"part": ALL, "many": ALL}, "hidden"), PROBLEM.input, prevent_initial_call=True)
def _follow_problem(problem: Any) -> list[bool]:
    many = is_multiclass(problem)
    return [output["id"]["many"] != many for output in ctx.outputs_list]
