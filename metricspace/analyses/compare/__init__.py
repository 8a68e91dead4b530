"""Is one model, or one method, significantly better than another?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import Field, model_validator

from metricspace.analyses.compare import gate
from metricspace.analyses.compare.differences import Measured, measure, why_no_tests
from metricspace.analyses.compare.sides import (
    MOST_MODELS,
    default_pair,
    find_sides,
    single_run_notices,
    told_apart,
)
from metricspace.analyses.compare.summary import name_metrics, summarize
from metricspace.analyses.goal import LARGEST
from metricspace.analyses.parameters import Names, Parameters, one_of
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.result import WIDTH, Result, describe, json_ready, with_names
from metricspace.analyses.scope import Scope
from metricspace.errors import InputError
from metricspace.metrics.registry import Metric
from metricspace.plots.base import PlotlyFigure, metric_names
from metricspace.plots.comparisons import forest_plot
from metricspace.stats.bootstrap import describe_resampling
from metricspace.study.departure import departure
from metricspace.wording import listed, listing

__all__ = ["MOST_MODELS", "CompareParams", "ComparisonResult", "default_pair", "run", "told_apart"]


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
    sides: pd.DataFrame  # by the id of each one's first run: name, learner, runs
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


def run(scope: Scope, params: CompareParams) -> ComparisonResult:
    """Compare models or methods on the same test rows, with paired 95% intervals."""
    sides = find_sides(scope.data, params.models, params.all_seeds)
    found = gather_predictions(scope.data, [each for runs in sides["runs"] for each in runs])
    measured = measure(found, list(sides["runs"]), scope.metrics, scope.resampling)
    differences, metrics, rows = measured.differences, scope.legend, found.test.size.rows
    checked = None
    if params.require:
        checked = gate.check(params.require, params.margin or 0, sides, differences, metrics, rows)
    columns = ["first", "second", "metric", "difference", "low", "high", "winner"]
    basis = [describe(scope, len(found.models)), describe_resampling(found.test), _seeds(sides)]
    return ComparisonResult(
        title="Differences in test scores, with paired 95% intervals",
        summary=checked.summary if checked else summarize(sides, differences, metrics),
        table=_named(differences[columns], sides),
        rests_on=" ".join(filter(None, basis)),
        notices=list(_notices(scope, found, sides, measured)),
        sides=sides,
        measured=measured,
        gate=checked,
        metrics=metrics,
        rows=rows,
        why_no_tests=why_no_tests(found.test, len(found.models) > len(sides)),
    )


def _named(pairs: pd.DataFrame, sides: pd.DataFrame) -> pd.DataFrame:
    """Put the sides' names in place of their ids."""
    names = sides["name"].to_dict() | {"": ""}
    return pairs.assign(**{key: pairs[key].map(names) for key in ("first", "second", "winner")})


def _seeds(sides: pd.DataFrame) -> str:
    seeded = sides[sides["runs"].map(len) > 1]
    counts = [f"{len(side.runs)} seeds of “{side.name}”" for side in seeded.itertuples()]
    return f"Scores are means over {listing(counts)}, which are resampled too." if counts else ""


def _notices(
    scope: Scope, found: PredictionSet, sides: pd.DataFrame, measured: Measured
) -> Iterator[str]:
    for name, kind in zip(found.models["name"], found.kinds, strict=True):
        if kind.notice:
            yield f"“{name}”: {kind.notice}"
    yield from found.problem.warnings
    yield from single_run_notices(scope.data, sides)
    for model_id, scores in measured.scores[sides["runs"].map(len) == 1].iterrows():
        model = scope.data.model(model_id)
        if model.origin == "study" and (gap := departure(model, scores.to_dict())):
            yield f"“{model.name}” was retrained, and {gap}."
    undefined = measured.differences.query("reason != ''").groupby("reason")["metric"].unique()
    for reason, ids in undefined.items():
        yield f"No verdict on {name_metrics(ids, scope.legend)}: {reason}."
