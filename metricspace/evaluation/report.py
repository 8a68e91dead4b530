"""A selection's main views as one HTML file, which opens offline and holds no row of data."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

import jinja2

from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.evaluation.metric_results import CorrelationResult, MetricMapResult
from metricspace.evaluation.model_results import LearnersResult, ModelMapResult
from metricspace.evaluation.regret import RegretResult
from metricspace.evaluation.result import Result, describe_rows
from metricspace.evaluation.selection import SelectionResult
from metricspace.plots.base import CONFIG, as_json, plotly_script
from metricspace.plots.palette import LEARNERS
from metricspace.version import __version__

SECTIONS: dict[str, Callable[[Scope], Result]] = {
    "Which metrics are alike?": MetricMapResult,
    "How strongly do they agree?": CorrelationResult,
    "Where does each model lie?": ModelMapResult,
    "Which method wins on which metric?": LearnersResult,
    "If I select by one metric, what do I lose on another?": RegretResult,
    "Which model gives the best probabilities?": SelectionResult,
}


def html_report(scope: Scope) -> str:
    """Write the report. A section that is unavailable holds the reason."""
    problems, selection = [each.problem for each in scope.problems], scope.selection
    settings = {
        "Scaling of the maps": selection.scaling,
        "Floor at −1": "on" if selection.floor else "off",
        "Learners": ", ".join(selection.learners) or "all",
        "Calibration": selection.calibration.replace("default", "as in 2004"),
    }
    if not problems[0].is_study:  # the notices on a user's problem say how it is calibrated
        del settings["Calibration"]
    of_many = " of many classes" * selection.many_classes
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"figure": as_json, "rows": describe_rows}
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        title=problems[0].name if selection.problem else f"The bundled problems{of_many}",
        problems=problems,
        settings=settings,
        sections={question: _or_reason(result, scope) for question, result in SECTIONS.items()},
        metrics=scope.metrics,
        learners=LEARNERS if problems[0].is_study else {},
        made=f"Metric Space {__version__}, {date.today()}",
        plotly=plotly_script(),
        config=CONFIG,
    )


def _or_reason(analysis: Callable[[Scope], Result], scope: Scope) -> Result | str:
    try:
        return analysis(scope)
    except UnavailableError as reason:
        return str(reason)
