"""Scale the selected models' scores within each problem, and describe what a view is based on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.problems.records import Problem
from metricspace.space.population import Population
from metricspace.space.scaling import Scaled, scale
from metricspace.wording import counted, listing


@dataclass(frozen=True)
class Sample:
    """One problem's models and their scaled scores."""

    problem: Problem
    population: Population
    scaled: Scaled
    selected: np.ndarray  # a mask of the models of the selected learners
    names: Mapping[str, str]  # by metric id, for use in a sentence

    @cached_property
    def values(self) -> pd.DataFrame:
        return self.scaled.values[self.selected]


@dataclass(frozen=True)
class Basis:
    """How many models and problems a view is based on, and any caveats."""

    models: int
    problems: int
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> "Basis":
        return Basis(self.models, self.problems, tuple(dict.fromkeys((*notes, *self.notes))))

    def __str__(self) -> str:
        where = f" on {self.problems} problems" if self.problems > 1 else ""
        return " ".join([f"{counted(self.models, 'model')}{where}.", *self.notes])


def samples(scope: Scope, also: Sequence[str] = ()) -> list[Sample]:
    """Scale each problem's population. The models in `also` are scaled too, but set no scale."""
    selection, by_problem = scope.with_default_scaling("normalized").selection, []
    names = {metric.id: metric.in_sentence for metric in scope.metrics}
    for data in scope.problems:
        if selection.scaling == "skill" and not data.problem.has_rows:
            raise UnavailableError(
                "The skill scaling needs the class counts, which a score table does not have. "
                "Choose another scaling."
            )
        models = population(data, scope.metrics, selection.calibration, also)
        scaled = scale(models, scope.metrics, selection.scaling, selection.floor)
        selected = models.of_learners(selection.learners)
        by_problem.append(Sample(data.problem, models, scaled, selected, names))
    if not any(sample.selected.any() for sample in by_problem):
        if selection.learners:
            raise UnavailableError(f"There are no models of {listing(selection.learners)} here.")
        raise UnavailableError("This problem has no models.", needs="models")
    return by_problem


def require_metrics(by_problem: Sequence[Sample], fewest: int) -> None:
    """Raise unless the models differ on at least `fewest` metrics."""
    if len({metric for sample in by_problem for metric in sample.scaled.values}) >= fewest:
        return
    if sum(sample.population.members.sum() for sample in by_problem) == 1:
        raise UnavailableError(
            "This view compares a problem's models with each other, and there is only one.",
            needs="models",
        )
    needed = f"This view needs at least {counted(fewest, 'metric')} on which the models differ."
    raise UnavailableError(" ".join([needed, *_left_out(by_problem)]))


def basis(by_problem: Sequence[Sample], *, scaled: bool = True) -> Basis:
    """Describe what a view is based on. `scaled=False` omits the notes on the scaling."""
    notes = [*_left_out(by_problem), *_partly_scored(by_problem)]
    if scaled:
        notes += _scaling_notes(by_problem)
    notes += [warning for sample in by_problem for warning in sample.problem.warnings]
    models = sum(int(sample.selected.sum()) for sample in by_problem)
    return Basis(models, len(by_problem), tuple(dict.fromkeys(notes)))


def _left_out(by_problem: Sequence[Sample]) -> list[str]:
    """Say which metrics could not be scaled, on which problems, and why."""
    places = defaultdict(list)
    for sample in by_problem:
        for metric, reason in sample.scaled.left_out.items():
            places[sample.names[metric], reason].append(sample.problem.name)
    metrics = defaultdict(list)
    for (metric, reason), names in places.items():
        metrics["" if len(names) == len(by_problem) else f" on {listing(names)}", reason].append(
            metric
        )
    return [f"Left out{where}: {listing(own)} ({why})." for (where, why), own in metrics.items()]


def _partly_scored(by_problem: Sequence[Sample]) -> list[str]:
    """Say which metrics are undefined for some of the models."""
    tables = [sample.values for sample in by_problem]
    gaps = (table.columns[np.isnan(table.to_numpy()).any(axis=0)] for table in tables)
    partial = {metric for ids in gaps for metric in ids}
    if not partial:
        return []
    metrics = defaultdict(list)
    for metric, count in pd.concat(tables).count().items():
        if metric in partial:
            metrics[count].append(by_problem[0].names[metric])
    return [
        f"Only {count:,} of them can be scored on {listing(names)}."
        for count, names in metrics.items()
    ]


def _scaling_notes(by_problem: Sequence[Sample]) -> list[str]:
    notes = [
        f"On {sample.problem.name} no model beats the baseline on "
        f"{listing([sample.names[each] for each in sample.scaled.unbeaten])}, so 0 is the mean "
        "score there."
        for sample in by_problem
        if sample.scaled.unbeaten
    ]
    clipped = sum(sample.scaled.is_clipped[sample.selected].sum() for sample in by_problem)
    if clipped:
        values = sum(np.count_nonzero(~np.isnan(sample.values.to_numpy())) for sample in by_problem)
        share = f"{clipped / values:.1%}" if clipped / values >= 0.001 else "Under 0.1%"
        notes.append(f"{share} of the scores are clipped at −1.")
    return notes
