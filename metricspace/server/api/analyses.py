"""The analyses' routes. `add_route` derives most of them from an analysis's parameter model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, get_type_hints

from flask import Blueprint, Response
from pydantic import create_model

from metricspace.analyses import (
    compare,
    correlations,
    curves,
    diagnosis,
    ensemble,
    metric_map,
    model_map,
    scores,
    select,
)
from metricspace.analyses.compare import CompareParams, GateParams
from metricspace.analyses.ensemble import EnsembleParams
from metricspace.analyses.goal import GoalParams
from metricspace.analyses.learners import ranking as learner_ranking
from metricspace.analyses.parameters import Names, one_of
from metricspace.analyses.regret import advice
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.advice import AdviceParams
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.thresholds import JudgedAt, stated
from metricspace.metrics.goals import Goal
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
    name: str,
    run: Callable[..., Any],
    *selectors: type[Query],
    answer: Any = answers.Table,
    operation: str = "",
) -> None:
    """Serve `run(scope, params)` at /name. Its query has the fields of `params` and `selectors`."""
    params_types = [hint for key, hint in get_type_hints(run).items() if key == "params"]
    model_name = f"{name.title().replace('-', '')}Query"
    query_type = create_model(model_name, __base__=(*params_types, *selectors))

    def view(query: Any) -> Response:
        params = map(query.extract, params_types)
        return as_json(answer.of(current_explorer().run(run, query.selection, *params)))

    view.__name__, view.__doc__ = operation or f"get_{name.replace('-', '_')}", run.__doc__
    view.__annotations__["query"] = query_type
    routes.get(f"/{name}")(described(answer)(view))


class Scaled(Clipped):
    scaling: Annotated[str, one_of(SCALINGS)] = metric_map.DEFAULT_SCALING
    """How the metrics are put on one scale."""


class ScaledModels(Clipped):
    scaling: Annotated[str, one_of(SCALINGS)] = "normalized"
    """How the metrics are put on one scale."""


add_route("space", metric_map.run, Scaled, Population, answer=answers.Space)
add_route("correlations", correlations.run, Population, answer=answers.MetricMatrix)
add_route("model-map", model_map.run, ScaledModels, Population)
add_route("learners", learner_ranking.run, Clipped, Population)
add_route("intervals", scores.run_intervals, Calibrated, Metrics, OneProblem)
add_route("curves", curves.run, Calibrated, OneProblem)
add_route(
    "select", select.run, Learners, OneProblem, answer=answers.Selection, operation="get_selection"
)


class RegretQuery(AdviceParams, Clipped, Population):
    pass


@routes.get("/regret")
@described(answers.Regret)
def get_regret(query: RegretQuery) -> Response:
    """Find which metric to tune on for a goal. Without a goal, give the regret matrix."""
    explorer = current_explorer()
    if query.has_goal:
        params = query.extract(AdviceParams)
        return as_json(answers.Regret.for_goal(explorer.run(advice.run, query.selection, params)))
    result = explorer.run(regret_matrix.run, query.selection, MatrixParams())
    return as_json(answers.Regret(summary=result.summary, **dict(answers.MetricMatrix.of(result))))


class CompareQuery(GateParams, JudgedAt, Calibrated, Metrics):
    a: str
    """The candidate: a model's id or name, or a method that was run with several seeds."""
    b: str
    """The baseline: a model or a method, as for `a`."""
    problem: str = ""
    """A problem's id or name. It is needed only if several problems have models of these names."""


@routes.get("/compare")
@described(answers.Comparison)
def get_comparison(query: CompareQuery) -> Response:
    """Compare two models on the same rows, with paired 95% confidence intervals."""
    explorer, pair = current_explorer(), (query.a, query.b)
    selection = replace(query.selection, problem=query.problem or explorer.problem_with(pair))
    params = CompareParams(models=pair, **query.model_dump(include=set(GateParams.model_fields)))
    return as_json(explorer.run(compare.run, selection, params, stated(query.goal)).as_json())


class DiagnosisQuery(diagnosis.DiagnosisParams, JudgedAt, Metrics, OneProblem):
    pass


@routes.get("/diagnosis")
@described(answers.Table)
def get_diagnosis(query: DiagnosisQuery) -> Response:
    """Score one model, rank it among the others, and name its significant faults."""
    params, goal = query.extract(diagnosis.DiagnosisParams), stated(query.goal)
    result = current_explorer().run(diagnosis.run, query.selection, params, goal)
    return as_json(answers.Table.of(result))


class EnsembleQuery(JudgedAt, OneProblem):
    metric: str = "AUC"
    """The metric that the weights are fitted for."""
    models: Names = ()
    """The candidates' names or ids, repeated. Default: all that have predictions."""

    @property
    def costs_or_bound(self) -> GoalParams:
        """What the threshold is set for. Here `metric` is not a goal."""
        return GoalParams(**self.model_dump(include=set(GoalParams.model_fields) - {"metric"}))

    @property
    def goal(self) -> Goal:
        return self.costs_or_bound.goal


@routes.get("/ensemble")
@described(answers.Ensemble)
def get_ensemble(query: EnsembleQuery) -> Response:
    """Find the weighted mean of models that is best on a metric. Nothing is stored."""
    params = EnsembleParams(
        metric=query.metric,
        models=query.models,
        goal=query.costs_or_bound,
        confidence=query.confidence,
    )
    result = current_explorer().run(ensemble.run, query.selection, params)
    return as_json(dict(answers.Table.of(result)) | {"is_met": result.is_met, "rule": result.rule})
