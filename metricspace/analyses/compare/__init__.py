"""Is one model, or one method, significantly better than another?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import Field, model_validator

from metricspace.analyses.compare import gate
from metricspace.analyses.compare.differences import Measured, measure, why_no_tests
from metricspace.analyses.compare.sides import (
    MOST_MODELS,
    find_sides,
    single_run_notices,
    with_unique_names,
)
from metricspace.analyses.compare.summary import name_metrics, summarize
from metricspace.analyses.goal import LARGEST
from metricspace.analyses.parameters import Names, Parameters, one_of
from metricspace.analyses.predictions import PredictionSet
from metricspace.analyses.result import (
    WIDTH,
    Result,
    describe,
    describe_settings,
    json_ready,
    with_names,
)
from metricspace.analyses.scope import Scope
from metricspace.analyses.thresholds import at_thresholds, describe_thresholds, thresholds_of
from metricspace.errors import InputError
from metricspace.metrics.goals import Goal
from metricspace.metrics.registry import Metric
from metricspace.plots.base import PlotlyFigure, metric_names
from metricspace.plots.comparisons import forest_plot
from metricspace.stats.bootstrap import describe_resampling
from metricspace.study.reproduction import describe_mismatch
from metricspace.tasks.objective import Objective
from metricspace.wording import listed, listing

__all__ = ["MOST_MODELS", "CompareParams", "ComparisonResult", "run", "with_unique_names"]


class GateParams(Parameters):
    require: Annotated[str, one_of(gate.REQUIREMENTS)] | None = None
    """What the candidate must be shown to be."""
    margin: float | None = Field(default=None, ge=0, le=LARGEST)
    """The margin of `require`, in each metric's own units."""

    @model_validator(mode="after")
    def _has_a_requirement(self) -> Self:
        if self.margin is not None and self.require is None:
            raise InputError(f"A margin needs a requirement: one of {listed(gate.REQUIREMENTS)}.")
        return self


class CompareParams(GateParams):
    models: Names
    """Models or methods. The first is compared with each of the others."""
    all_seeds: bool = False
    """Let each model stand for all the runs of its method."""


@dataclass(kw_only=True, eq=False, repr=False)
class ComparisonResult(Result):
    sides: pd.DataFrame  # by the id of each one's first run: name, learner, runs, threshold
    measured: Measured
    gate: gate.Gate | None
    metrics: dict[str, Metric]
    rows: int
    why_no_tests: str

    @property
    def tests(self) -> pd.DataFrame:
        """The tests of the selected metrics, each with the verdict's corrected p and winner."""
        verdicts = self.measured.differences[["first", "second", "source", "p", "winner"]]
        verdicts = verdicts.rename(columns={"source": "metric", "p": "p_corrected"})
        keys = ["first", "second", "metric"]
        return _named(
            self.measured.tests.merge(verdicts.drop_duplicates(keys), on=keys), self.sides
        )

    def figure(self, width: int = WIDTH) -> PlotlyFigure:
        return forest_plot(self.measured.differences, self.sides, metric_names(self.metrics), width)

    def as_json(self) -> Any:
        """Describe a comparison of two models, as the API and the command both give it."""
        differences, checked = self.table.set_index("metric"), self.gate
        answer = {
            "metrics": differences[["difference", "low", "high"]].to_dict("index"),
            "winners": differences["winner"].to_dict(),
            "tests": self.measured.tests[["test", "metric", "p", "p_holm"]].to_dict("records"),
            "rows": self.rows,
            "seeds": [len(runs) for runs in self.sides["runs"]],
            "thresholds": self.sides["threshold"].tolist(),
            "summary": self.summary,
            "passed": checked and checked.passed,
            "gate": None,
            "notices": self.notices,
        }
        if checked:
            bounds = checked.table.to_dict("index")
            answer["gate"] = {
                "require": checked.require,
                "margin": checked.margin,
                "metrics": bounds,
            }
        return json_ready(answer)

    def _for_reading(self) -> pd.DataFrame:
        return with_names(self.table, self.metrics)


def run(scope: Scope, params: CompareParams, goal: Goal | None = None) -> ComparisonResult:
    """Compare models or methods on the same test rows, with paired 95% intervals.

    With a goal, each model is judged at the threshold of its rule, and on the goal itself too.
    """
    sides = find_sides(scope.data, params.models, params.all_seeds)
    predictions = at_thresholds(scope, [each for runs in sides["runs"] for each in runs], goal)
    by_model = pd.Series(thresholds_of(predictions), predictions.models.index)
    sides["threshold"] = [by_model[runs].quantile(0.5, "lower") for runs in sides["runs"]]
    of_goal = ""
    if goal and not scope.selection.metrics:
        scope = _led_by_goal(scope, goal)
        of_goal = scope.metrics[0].id
    measured = measure(predictions, list(sides["runs"]), scope.metrics, scope.resampling)
    differences, metrics, rows = measured.differences, scope.legend, predictions.test.size.rows
    checked = None
    if params.require:
        checked = gate.check(params.require, params.margin or 0, sides, differences, metrics, rows)
    columns = ["first", "second", "metric", "difference", "low", "high", "winner"]
    basis = [
        describe(scope, len(predictions.models)),
        describe_resampling(predictions.test),
        _seeds(sides),
    ]
    return ComparisonResult(
        title="Differences in test scores, with paired 95% intervals",
        summary=checked.summary if checked else summarize(sides, differences, metrics, of_goal),
        table=_named(differences[columns], sides),
        rests_on=" ".join(filter(None, basis)),
        settings=_settings(scope, sides, goal),
        notices=list(_notices(scope, predictions, sides, measured, goal)),
        sides=sides,
        measured=measured,
        gate=checked,
        metrics=metrics,
        rows=rows,
        why_no_tests=why_no_tests(predictions.test, len(predictions.models) > len(sides)),
    )


def _led_by_goal(scope: Scope, goal: Goal) -> Scope:
    """Put what the goal measures before the default metrics."""
    own = Objective.of(goal, scope.registry, scope.data.problem.rules, scope.task).metric
    first = [own.id, "PRE", "REC"] if goal.bound else [own.id]
    known = scope.known if scope.registry.get(own.id) else scope.known.extend([own])
    return replace(scope, known=known).with_selection(metrics=(*first, *scope.legend))


def _settings(scope: Scope, sides: pd.DataFrame, goal: Goal | None) -> str:
    """State the calibration, and the thresholds if any metric uses them."""
    sentences = [describe_settings(scope, {})]
    if any("threshold" in metric.needs for metric in scope.metrics):
        sentences.append(describe_thresholds(list(sides["name"]), list(sides["threshold"]), goal))
        if goal and sides["threshold"].notna().any() and sides["runs"].map(len).max() > 1:
            sentences.append("Each seed has its own threshold, of which the middle one is given.")
    return " ".join(filter(None, sentences))


def _named(pairs: pd.DataFrame, sides: pd.DataFrame) -> pd.DataFrame:
    """Put the sides' names in place of their ids."""
    names = sides["name"].to_dict() | {"": ""}
    return pairs.assign(**{key: pairs[key].map(names) for key in ("first", "second", "winner")})


def _seeds(sides: pd.DataFrame) -> str:
    seeded = sides[sides["runs"].map(len) > 1]
    counts = [f"{len(side.runs)} seeds of “{side.name}”" for side in seeded.itertuples()]
    return f"Scores are means over {listing(counts)}, which are resampled too." if counts else ""


def _notices(
    scope: Scope,
    predictions: PredictionSet,
    sides: pd.DataFrame,
    measured: Measured,
    goal: Goal | None,
) -> Iterator[str]:
    for name, kind in zip(predictions.models["name"], predictions.kinds, strict=True):
        if kind.notice:
            yield f"“{name}”: {kind.notice}"
    yield from predictions.problem.warnings
    if goal and scope.task.has_threshold and not predictions.validation:
        yield "The thresholds were set on these rows, so the scores that use them are optimistic."
    yield from single_run_notices(scope.data, sides)
    for model_id, scores in measured.scores[sides["runs"].map(len) == 1].iterrows():
        model = scope.data.model(model_id)
        if (
            model.origin == "study"
            and not goal
            and (gap := describe_mismatch(model, scores.to_dict()))
        ):
            yield f"“{model.name}” was retrained, and {gap}."
    undefined = measured.differences.query("reason != ''").groupby("reason")["metric"].unique()
    for reason, ids in undefined.items():
        yield f"No verdict on {name_metrics(ids, scope.legend)}: {reason}."
