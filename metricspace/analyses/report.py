"""A selection's main views as one HTML file, which opens offline and holds no row of data."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path

import jinja2

from metricspace.analyses import correlations, metric_map, model_map
from metricspace.analyses.correlations import CorrelationParams
from metricspace.analyses.learners import ranking as learner_ranking
from metricspace.analyses.metric_map import MetricMapParams
from metricspace.analyses.model_map import is_lone
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.result import Result, describe_rows
from metricspace.analyses.results.diagnosis import DiagnosisResult
from metricspace.analyses.results.selection import SelectionResult
from metricspace.analyses.scope import Scope
from metricspace.analyses.scores import IntervalsParams, run_intervals
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.plots.base import CONFIG, as_json, plotly_script
from metricspace.plots.palette import LEARNERS
from metricspace.version import __version__


def html_report(
    scope: Scope, cared_for: Sequence[str] = (), goal: Goal | None = None, method: str = "spearman"
) -> str:
    """Write the report. A section that is unavailable holds the reason.

    `cared_for` are the metrics that its advice is for, `goal` is what its model is selected for,
    and `method` is its correlation.
    """
    mapping = "Where does each model lie?"
    picking = "Which model do I ship?" if goal else "Which model gives the best probabilities?"
    sections: dict[str, Callable[[Scope], Result]] = {
        "Which metrics are alike?": partial(metric_map.run, params=MetricMapParams()),
        "How strongly do they agree?": partial(
            correlations.run, params=CorrelationParams(method=method)
        ),
        mapping: model_map.run,
        "Which method wins on which metric?": learner_ranking.run,
        "If I select by one metric, what do I lose on another?": partial(
            regret_matrix.run, params=MatrixParams(cared_for=tuple(cared_for))
        ),
    }
    problems, selection = [each.problem for each in scope.problems], scope.selection
    if selection.problem:
        sections[picking] = partial(SelectionResult, goal=goal or Goal())
    if selection.problem and is_lone(problems[0]):  # its map is of other problems' models
        own = _own_results(scope) | {each: sections[each] for each in (picking, mapping)}
        sections = own | sections
    settings = {
        "Scaling of the maps": selection.scaling
        or f"{metric_map.DEFAULT_SCALING} for metrics, {model_map.DEFAULT_SCALING} for models",
        "Clip at −1": "on" if selection.floor else "off",
        "Learners": ", ".join(selection.learners) or "all",
        "Calibration": selection.calibration.replace("default", "as in 2004"),
    }
    if cared_for:
        settings["Metrics cared about"] = ", ".join(
            each.name for each in scope.registry.select(cared_for)
        )
    if not problems[0].is_study:  # the notices on a user's problem say how it is calibrated
        del settings["Calibration"]
    kind = "multiclass " * selection.many_classes
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"figure": as_json, "rows": describe_rows}
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        title=problems[0].name if selection.problem else f"The bundled {kind}problems",
        problems=problems,
        settings=settings,
        sections={question: _or_reason(result, scope) for question, result in sections.items()},
        metrics=scope.metrics,
        learners=LEARNERS if problems[0].is_study else {},
        made=f"Metric Space {__version__}, {date.today()}",
        plotly=plotly_script(),
        config=CONFIG,
    )


def _own_results(scope: Scope) -> dict[str, Callable[[Scope], Result]]:
    models = scope.data.table.models.query("parent == ''")
    sections: dict[str, Callable[[Scope], Result]] = {}
    if len(models) == 1:
        sections["How good is this model?"] = partial(DiagnosisResult, name_or_id=models.index[0])
    return sections | {
        "What are the test scores?": partial(run_intervals, params=IntervalsParams())
    }


def _or_reason(analysis: Callable[[Scope], Result], scope: Scope) -> Result | str:
    try:
        return analysis(scope)
    except UnavailableError as reason:
        return str(reason)
