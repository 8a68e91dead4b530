"""What the pages compute: the metric map, correlations, regret, and a comparison of two models."""

from flask import Blueprint, Response, request

from metricspace.errors import InputError
from metricspace.explorer.deciding.choosing import regrets
from metricspace.explorer.deciding.comparisons import compare
from metricspace.explorer.exploring.correlations import correlations
from metricspace.explorer.exploring.metric_map import metric_map
from metricspace.explorer.samples import Basis
from metricspace.explorer.selection import Selection
from metricspace.metrics.standard import TEN
from metricspace.server.api.answers import as_json
from metricspace.server.context import current_explorer
from metricspace.wording import listed, quoted

routes = Blueprint("analyses", __name__)


@routes.get("/space")
def get_space() -> Response:
    dimensions = int(_choice("dimensions", ("1", "2", "3", "4", "5"), default="2"))
    found = metric_map(current_explorer(), _selection(), dimensions)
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
    found = correlations(current_explorer(), _selection(), method)
    answer = {"metrics": found.matrix.index, "matrix": found.matrix.to_numpy()}
    return as_json(answer | _rests_on(found.basis))


@routes.get("/regret")
def get_regret() -> Response:
    found = regrets(current_explorer(), _selection())
    metrics = found.matrix.index
    answer = {"metrics": metrics, "matrix": found.matrix.reindex(columns=metrics).to_numpy()}
    return as_json(answer | _rests_on(found.basis))


@routes.get("/compare")
def get_comparison() -> Response:
    pair = (request.args.get("a", ""), request.args.get("b", ""))
    if not all(pair):
        raise InputError("Name two models of one problem by their ids: ?a=ID&b=ID")
    found = compare(current_explorer(), pair, _several("metrics") or TEN)
    differences = found.differences.set_index("metric")[["difference", "low", "high"]]
    answer = {
        "metrics": differences.to_dict("index"),
        "tests": found.tests[["test", "metric", "p", "p_holm"]].to_dict("records"),
        "rows": found.rows,
        "notices": found.notices,
    }
    return as_json(answer)


def _selection() -> Selection:
    problem = request.args.get("problem", "")
    return Selection(
        problem="" if problem in ("", "all") else current_explorer().catalog.problem(problem).id,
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
