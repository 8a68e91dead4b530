"""What the pages compute: the metric map, correlations, regret, and a comparison of two models."""

from typing import Any

from flask import Blueprint, Response, request

from metricspace.analyses.results.comparison import ComparisonResult
from metricspace.analyses.results.gate import Gate, as_answer, requirement
from metricspace.analyses.results.metric_results import CorrelationResult, MetricMapResult
from metricspace.analyses.results.regret import RegretResult
from metricspace.analyses.results.selection import SelectionResult
from metricspace.analyses.samples import Basis
from metricspace.analyses.scope import Selection
from metricspace.errors import InputError
from metricspace.metrics.goals import GOAL_ARGUMENTS, Goal
from metricspace.server.api.answers import as_json
from metricspace.server.context import current_explorer
from metricspace.wording import listed, quoted
from metricspace.workspace.slices import run_slices

routes = Blueprint("analyses", __name__)


@routes.get("/space")
def get_space() -> Response:
    dimensions = int(_choice("dimensions", ("1", "2", "3", "4", "5"), default="2"))
    found = current_explorer().run(MetricMapResult, _selection(), dimensions)
    answer = {
        "metrics": found.distances.index,
        "distances": found.distances.to_numpy(),
        "coordinates": found.points.loc[found.distances.index].to_numpy(),
        "stress": found.stress,
    }
    return as_json(answer | _rests_on(found.basis))


@routes.get("/correlations")
def get_correlations() -> Response:
    method = request.args.get("method") or "spearman"
    found = current_explorer().run(CorrelationResult, _selection(), method)
    answer = {"metrics": found.matrix.index, "matrix": found.matrix.to_numpy()}
    return as_json(answer | _rests_on(found.basis))


@routes.get("/regret")
def get_regret() -> Response:
    found = current_explorer().run(RegretResult, _selection())
    metrics = found.matrix.index
    answer = {"metrics": metrics, "matrix": found.matrix.reindex(columns=metrics).to_numpy()}
    return as_json(answer | _rests_on(found.basis))


@routes.get("/compare")
def get_comparison() -> Response:
    pair = (request.args.get("a", ""), request.args.get("b", ""))
    if not all(pair):
        raise InputError("Name two models of one problem by their ids or names: ?a=A&b=B")
    explorer = current_explorer()
    problem = request.args.get("problem") or explorer.problem_with(pair)
    required = requirement(request.args.get("require") or None, request.args.get("margin") or None)
    calibration = request.args.get("calibration") or Selection.calibration
    selection = Selection(problem, metrics=_several("metrics"), calibration=calibration)
    found = explorer.run(ComparisonResult, selection, pair)
    return as_json(as_answer(found, Gate(found, required) if required else None))


@routes.get("/select")
def get_selection() -> Response:
    selection = Selection(request.args.get("problem", ""), learners=_several("learners"))
    if not selection.problem:
        raise InputError("Name the problem whose models compete: ?problem=NAME")
    stated: dict[str, Any] = {name: request.args.get(name) or None for name in GOAL_ARGUMENTS}
    return as_json(current_explorer().run(SelectionResult, selection, Goal.of(**stated)).as_json())


@routes.get("/slices")
def get_slices() -> Response:
    # Names may hold commas, so several come as a repeated parameter.
    by, models = (tuple(filter(None, request.args.getlist(name))) for name in ("by", "model"))
    if not (problem := request.args.get("problem")):
        raise InputError("Name a problem by its id or name: ?problem=adult")
    selection = Selection(problem, metrics=_several("metrics"))
    found = run_slices(current_explorer(), selection, by, models)
    tables = {"slices": found.details, "weakest": found.weakest, "errors": found.errors}
    answer = {name: table.to_dict("records") for name, table in tables.items()}
    return as_json(answer | {"summary": found.summary, "notices": found.notices})


def _selection() -> Selection:
    problem = request.args.get("problem", "")
    return Selection(
        problem="" if problem == "all" else problem,
        scaling=request.args.get("scaling") or Selection.scaling,
        metrics=_several("metrics"),
        learners=_several("learners"),
        calibration=request.args.get("calibration") or Selection.calibration,
        floor=_choice("floor", ("true", "false"), default="true") == "true",
    )


def _choice(name: str, choices: tuple[str, ...], default: str) -> str:
    value = (request.args.get(name) or default).lower()
    if value not in choices:
        raise InputError(f"{name} must be one of {listed(choices)}, not {quoted(value)}.")
    return value


def _several(name: str) -> tuple[str, ...]:
    words = (word.strip() for value in request.args.getlist(name) for word in value.split(","))
    return tuple(dict.fromkeys(filter(None, words)))


def _rests_on(basis: Basis) -> dict[str, object]:
    return {"models": basis.models, "notices": basis.notes}
