"""The analyses' routes. One that needs only a selection and its parameters takes one line."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, get_type_hints

from flask import Blueprint, Response
from pydantic import create_model

from metricspace.analyses import compare, correlations, curves, metric_map, select
from metricspace.analyses.compare import CompareParams, GateParams
from metricspace.analyses.parameters import one_of
from metricspace.analyses.regret import advice
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.advice import AdviceParams
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.thresholds import JudgedAt, stated
from metricspace.server.api import analysis_answers as answers
from metricspace.server.api.answers import as_json
from metricspace.server.api.describe import described
from metricspace.server.api.queries import (
    Calibrated,
    Clipped,
    Learners,
    Metrics,
    OneProblem,
    Population,
    Query,
)
from metricspace.server.context import current_explorer
from metricspace.space.scaling import SCALINGS

routes = Blueprint("analyses", __name__)


def add_route(
    name: str, run: Callable[..., Any], *selectors: type[Query], answer: Any = answers.Table
) -> None:
    """Serve `run(scope, params)` at /name. Its query has the selectors' fields and the params'."""
    params = get_type_hints(run)["params"]
    model = create_model(f"{name.title()}Query", __base__=(params, *selectors))

    def view(query: Any) -> Response:
        own = params(**query.model_dump(include=set(params.model_fields)))
        return as_json(answer.of(current_explorer().run(run, query.selection, own)))

    view.__name__, view.__doc__, view.__annotations__["query"] = f"get_{name}", run.__doc__, model
    routes.get(f"/{name}")(described(answer)(view))


class Scaled(Clipped):
    scaling: Annotated[str, one_of(SCALINGS)] = metric_map.DEFAULT_SCALING
    """How the metrics are put on one scale."""


add_route("space", metric_map.run, Scaled, Population, answer=answers.Space)
add_route("correlations", correlations.run, Population, answer=answers.MetricMatrix)
add_route("curves", curves.run, Calibrated, OneProblem)


class RegretQuery(AdviceParams, Clipped, Population):
    pass


@routes.get("/regret")
@described(answers.Regret)
def get_regret(query: RegretQuery) -> Response:
    """Find which metric to tune on for a goal or, with none, what each loses on each other."""
    explorer = current_explorer()
    if query.has_goal:
        params = AdviceParams(**query.model_dump(include=set(AdviceParams.model_fields)))
        return as_json(answers.Regret.for_goal(explorer.run(advice.run, query.selection, params)))
    found = explorer.run(regret_matrix.run, query.selection, MatrixParams())
    return as_json(answers.Regret(summary=found.summary, **dict(answers.MetricMatrix.of(found))))


class CompareQuery(GateParams, JudgedAt, Calibrated, Metrics):
    a: str
    """The candidate: a model's id or name, or a method that was run with several seeds."""
    b: str
    """The baseline."""
    problem: str = ""
    """Needed only if several problems have models of these names."""


@routes.get("/compare")
@described(answers.Comparison)
def get_comparison(query: CompareQuery) -> Response:
    """Compare two models of one problem."""
    explorer, pair = current_explorer(), (query.a, query.b)
    selection = replace(query.selection, problem=query.problem or explorer.problem_with(pair))
    params = CompareParams(models=pair, **query.model_dump(include=set(GateParams.model_fields)))
    return as_json(explorer.run(compare.run, selection, params, stated(query.goal)).as_json())


add_route("select", select.run, Learners, OneProblem, answer=answers.Selection)
