"""A selection's main views as one HTML file, which opens offline and holds no row of data."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path

import jinja2
import pandas as pd

from metricspace.analyses import correlations, diagnosis, metric_map, model_map, scores, select
from metricspace.analyses.correlations import CorrelationParams
from metricspace.analyses.diagnosis import DiagnosisParams
from metricspace.analyses.learners import ranking as learner_ranking
from metricspace.analyses.metric_map import MetricMapParams
from metricspace.analyses.model_map import has_few_models
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.result import Result, describe_rows, run_analysis, with_names
from metricspace.analyses.scope import Scope
from metricspace.analyses.scores import IntervalsParams
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.plots.base import CONFIG, as_json, plotly_script
from metricspace.plots.palette import LEARNERS
from metricspace.version import __version__
from metricspace.wording import number

SCORES = "What are the test scores?"
MOST_WITH_INTERVALS = 20  # models


def html_report(
    scope: Scope, cared_for: Sequence[str] = (), goal: Goal | None = None, method: str = "spearman"
) -> str:
    """Write the report. The sections that are unavailable are listed at its end, with the reason.

    `cared_for` are the metrics that its advice is for, `goal` is what its model is selected for,
    and `method` is its correlation.
    """
    mapping = "How do the models compare across all metrics?"
    selecting = "Which model do I ship?" if goal else "Which model gives the best probabilities?"
    sections: dict[str, Callable[[Scope], Result]] = {
        "Which metrics are alike?": partial(metric_map.run, params=MetricMapParams()),
        "How strongly do they agree?": partial(
            correlations.run, params=CorrelationParams(method=method)
        ),
        mapping: model_map.run,
        "Which learner is best on each metric?": learner_ranking.run,
        "If I select by one metric, what do I lose on another?": partial(
            regret_matrix.run, params=MatrixParams(cared_for=tuple(cared_for))
        ),
    }
    problems, selection = [data.problem for data in scope.problems], scope.selection
    if selection.problem:
        sections[selecting] = partial(select.run, params=select.SelectParams.of(goal or Goal()))
    if selection.problem and has_few_models(problems[0]):  # most comparisons need more models
        own = _diagnosis(scope) | {each: sections[each] for each in (selecting, mapping)}
        sections = own | sections
    reported = _reported_metrics(scope)
    if reported:
        sections = {SCORES: partial(_scores, metrics=reported)} | sections
    settings = {
        "Scaling of the maps": selection.scaling
        or f"{metric_map.DEFAULT_SCALING} for metrics, {model_map.DEFAULT_SCALING} for models",
        "Clip at −1": "on" if selection.floor else "off",
        "Learners": ", ".join(selection.learners) or "all",
        "Calibration": selection.calibration.replace("default", "SVMs only"),
    }
    if cared_for:
        settings["Metrics cared about"] = ", ".join(
            metric.name for metric in scope.registry.select(cared_for)
        )
    if not problems[0].is_study:  # the notices on a user's problem say how it is calibrated
        del settings["Calibration"]
    results = {question: _or_reason(analysis, scope) for question, analysis in sections.items()}
    kind = "multiclass " * selection.multiclass
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"figure": as_json, "rows": describe_rows, "number": number}
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        title=problems[0].name if selection.problem else f"The bundled {kind}problems",
        problems=problems,
        settings=settings,
        sections={key: value for key, value in results.items() if isinstance(value, Result)},
        left_out={key: value for key, value in results.items() if isinstance(value, str)},
        tables={SCORES: _score_tables(scope, reported)} if reported else {},
        metrics=scope.registry.select([*reported, *(metric.id for metric in scope.metrics)]),
        learners=LEARNERS if problems[0].is_study else {},
        made=f"Metric Space {__version__}, {date.today()}",
        plotly=plotly_script(),
        config=CONFIG,
    )


def _reported_metrics(scope: Scope) -> tuple[str, ...]:
    """List the metrics that a user's own problem leads with: those selected, or the usual ones."""
    if not scope.selection.problem or scope.data.problem.is_study:
        return ()
    available = {metric.id for metric in scope.available_metrics}
    usual = scope.registry.select(scope.task.reported_metrics)
    ids = scope.selection.metrics or [metric.id for metric in usual if metric.base_id in available]
    return tuple(ids or (metric.id for metric in scope.metrics))


def _scores(scope: Scope, metrics: tuple[str, ...]) -> Result:
    scope, problem = scope.with_selection(metrics=metrics), scope.data.problem
    if problem.has_rows and problem.models <= MOST_WITH_INTERVALS:
        return scores.run_intervals(scope, IntervalsParams())
    return scores.run(scope)


def _score_tables(scope: Scope, reported: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    """Tabulate the scores by metric name: the reported ones, and then any of the 2004 paper."""
    scopes = {"": scope.with_selection(metrics=reported)}
    if not scope.selection.metrics and scope.data.problem.has_rows:
        scopes["The ten metrics of the 2004 paper"] = scope
    return {
        title: with_names(scores.run(each).table, each.legend) for title, each in scopes.items()
    }


def _diagnosis(scope: Scope) -> dict[str, Callable[[Scope], Result]]:
    models = scope.data.table.models.query("parent == ''")
    if len(models) != 1:
        return {}
    return {
        "How good is this model?": partial(
            diagnosis.run, params=DiagnosisParams(model=models.index[0])
        )
    }


def _or_reason(analysis: Callable[[Scope], Result], scope: Scope) -> Result | str:
    try:
        return run_analysis(analysis, scope)
    except UnavailableError as reason:
        return str(reason)
